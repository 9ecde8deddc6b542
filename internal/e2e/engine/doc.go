// Package engine tests the library on Pulumi's real engine, in process, with the stand-in provider.
package engine
