// Package surfaces tests frames that lie on a device, and runs that overlap there, through whole pipelines.
package surfaces
