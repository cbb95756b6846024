// Package kalman follows one coordinate of something that moves at a nearly constant velocity.
package kalman

import "math"

// A Filter is an estimate of a position and its velocity. Each noise is given as a standard deviation.
type Filter struct {
	Position, Velocity float64

	pp, pv, vv float64 // their covariance
}

// New starts at a measured position, at rest as far as is known.
func New(position, positionNoise, velocityNoise float64) Filter {
	return Filter{Position: position, pp: positionNoise * positionNoise, vv: velocityNoise * velocityNoise}
}

// Predict moves on by some time. The velocity wanders by the noise in each unit of time, so that two steps come to
// the same as one that is twice as long.
func (f *Filter) Predict(dt, noise float64) {
	q := noise * noise * dt
	f.Position += f.Velocity * dt
	f.pp += dt * (2*f.pv + dt*(f.vv+q/3))
	f.pv += dt * (f.vv + q/2)
	f.vv += q
}

// Update takes in a measured position. The noise must be above 0.
func (f *Filter) Update(position, noise float64) {
	total, miss := f.pp+noise*noise, position-f.Position
	positionGain, velocityGain := f.pp/total, f.pv/total
	f.Position += positionGain * miss
	f.Velocity += velocityGain * miss
	f.vv -= velocityGain * f.pv
	f.pv *= 1 - positionGain
	f.pp *= 1 - positionGain
}

// StdDev returns the standard deviation of the position.
func (f *Filter) StdDev() float64 { return math.Sqrt(f.pp) }
