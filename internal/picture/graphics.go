package picture

import "math"

// FromOrdinary returns the red, green and blue that show an ordinary colour in HDR video. All are from 0 to 255.
//
// White becomes that of a sheet of paper, as ITU-R BT.2408 asks of graphics. Written as it is, it would be the
// brightest light that the video can hold, which in PQ is fifty times that.
func (m *ToneMap) FromOrdinary(rgb [3]float32) [3]float32 {
	if !m.IsNeeded() {
		return rgb
	}
	toSignal := lightToPQ
	if m.Transfer == HLG {
		toSignal = lightToHLG
	}
	var light [3]float64
	for i, level := range rgb {
		light[i] = math.Pow(float64(level)/255, DisplayGamma)
	}
	for i, weights := range inverse(m.Gamut) {
		mixed := weights[0]*light[0] + weights[1]*light[1] + weights[2]*light[2]
		rgb[i] = float32(255 * toSignal(max(mixed, 0)))
	}
	return rgb
}

// inverse inverts a matrix by its cofactors.
func inverse(m [3][3]float32) (inverted [3][3]float64) {
	cofactor := func(row, column int) float64 {
		upper, lower := m[(row+1)%3], m[(row+2)%3]
		left, right := (column+1)%3, (column+2)%3
		return float64(upper[left]*lower[right] - upper[right]*lower[left])
	}
	determinant := 0.0
	for column, value := range m[0] {
		determinant += float64(value) * cofactor(0, column)
	}
	for row := range 3 {
		for column := range 3 {
			inverted[row][column] = cofactor(column, row) / determinant
		}
	}
	return inverted
}

// lightToPQ undoes pqToLight.
func lightToPQ(light float64) float64 {
	power := math.Pow(light/PQPeak, PQM1)
	return math.Pow((PQC1+PQC2*power)/(1+PQC3*power), PQM2)
}

// lightToHLG undoes hlgToLight.
func lightToHLG(light float64) float64 {
	scene := math.Pow(light/HLGPeak, 1/HLGGamma)
	if scene <= 1.0/12 {
		return math.Sqrt(3 * scene)
	}
	return HLGA*math.Log(12*scene-HLGB) + HLGC
}
