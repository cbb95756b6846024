package gpu

import (
	"fmt"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/picture"
)

// toneMap returns a variable for a colour after the picture's tone map, whose steps picture.ToneMap explains.
// Whether there is one is read from the Geometry, so the same kernel serves HDR and ordinary video.
func (k *kernel) toneMap(rgb string) string {
	result := k.declare("float4", "%s", rgb)
	transfer := lane(k.geometry(gamutVectors), transferLane, channelLanes)
	k.block(fmt.Sprintf("if (%s != 0.0f) ", transfer), func() {
		var light [3]string
		for c := range light {
			signal := k.let("float", "%s / 255.0f", lane(rgb, c, channelLanes))
			isHLG := fmt.Sprintf("%s == %s", transfer, number(float32(picture.HLG)))
			light[c] = k.let("float", "%s ? %s : %s", isHLG, k.hlgToLight(signal), k.pqToLight(signal))
		}
		light = k.toBT709(light)
		gain := k.toneGain(light)
		for c := range light {
			compressed := k.let("float", "fmin(%s * %s, 1.0f)", light[c], gain)
			k.line("%s = 255.0f * %s;", lane(result, c, channelLanes), k.power(compressed, 1/picture.DisplayGamma))
		}
	})
	return result
}

func number(v float32) string { return literal(array.Of([]float32{v})) }

// power returns a variable for a power of a base that is not negative.
func (k *kernel) power(base string, exponent float32) string {
	return k.let("float", "exp2(log2(%s) * %s)", base, number(exponent))
}

func (k *kernel) pqToLight(signal string) string {
	power := k.power(signal, 1/picture.PQM2)
	above := k.let("float", "fmax(%s - %s, 0.0f)", power, number(picture.PQC1))
	ratio := k.let("float", "%s / (%s - %s * %s)", above, number(picture.PQC2), number(picture.PQC3), power)
	return k.let("float", "%s * %s", number(picture.PQPeak), k.power(ratio, 1/picture.PQM1))
}

func (k *kernel) hlgToLight(signal string) string {
	exponent := k.let("float", "(%s - %s) / %s", signal, number(picture.HLGC), number(picture.HLGA))
	bright := k.let("float", "(exp(%s) + %s) / 12.0f", exponent, number(picture.HLGB))
	scene := k.let("float", "%s > 0.5f ? %s : %[1]s * %[1]s / 3.0f", signal, bright)
	return k.let("float", "%s * %s", number(picture.HLGPeak), k.power(scene, picture.HLGGamma))
}

func (k *kernel) toBT709(light [3]string) (converted [3]string) {
	for c := range converted {
		const formula = "fmax(%[1]s.x * %[2]s + %[1]s.y * %[3]s + %[1]s.z * %[4]s, 0.0f)"
		converted[c] = k.let("float", formula, k.geometry(gamutVectors+c), light[0], light[1], light[2])
	}
	return converted
}

// toneGain returns a variable for the factor that compresses a colour's light.
func (k *kernel) toneGain(light [3]string) string {
	x := k.let("float", "fmax(fmax(%s, %s), fmax(%s, %s))", light[0], light[1], light[2], number(picture.ToneKnee))
	const formula = "%[2]s * (%[1]s + %[3]s) / ((%[1]s + %[4]s) * %[1]s)"
	return k.let("float", formula, x, number(picture.ToneScale), number(picture.ToneA), number(picture.ToneB))
}
