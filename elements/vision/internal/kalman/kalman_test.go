package kalman

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestLearnsAVelocityFromUnevenSteps(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		velocity, f, now := rapid.Float64Range(-50, 50).Draw(r, "velocity"), New(0, 1, 50), 0.0
		for _, dt := range rapid.SliceOfN(rapid.Float64Range(0.1, 1), 40, 40).Draw(r, "steps") {
			now += dt
			f.Predict(dt, 1)
			f.Update(velocity*now, 1)
		}
		if math.Abs(f.Velocity-velocity) > 0.01 || f.StdDev() > 1 {
			r.Fatalf("got %+v", f)
		}
	})
}

func TestTwoStepsAreOne(t *testing.T) {
	once, twice := New(3, 1, 2), New(3, 1, 2)
	once.Predict(3, 5)
	twice.Predict(1, 5)
	twice.Predict(2, 5)
	if math.Abs(once.pp-twice.pp)+math.Abs(once.pv-twice.pv)+math.Abs(once.vv-twice.vv) > 1e-9 {
		t.Errorf("%+v differs from %+v", once, twice)
	}
}
