// what: follows a nil pointer two calls deep, in a function with a frame of its own
// build: go build -o {out} {src}
// ends: exit 2
package main

//go:noinline
func innermost(pointer *int) int {
	println("before the crash")
	return *pointer
}

//go:noinline
func middle() int {
	return innermost(nil) + 1
}

func main() {
	println(middle())
}
