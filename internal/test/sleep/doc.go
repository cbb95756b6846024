// Package sleep tests "motiongate sleep=true" on made scenes, from the coded stream to the results.
package sleep
