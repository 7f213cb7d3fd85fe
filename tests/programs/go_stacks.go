// what: goroutines that grow their stacks, block, and move between threads, with known calls
// build: go build -o {out} {src}
package main

import (
	"runtime"
	"sync"
)

//go:noinline
func leaf() {}

//go:noinline
func grow(depth int) byte {
	var room [200]byte
	room[depth%200] = 1
	if depth > 1 {
		room[0] = grow(depth - 1)
	}
	runtime.Gosched()
	leaf()
	return room[depth%100]
}

//go:noinline
func first(done *sync.WaitGroup) {
	grow(100)
	done.Done()
}

//go:noinline
func second(done *sync.WaitGroup) {
	grow(300)
	runtime.GC()
	leaf()
	done.Done()
}

func main() {
	var done sync.WaitGroup
	for i := 0; i < 4; i++ {
		done.Add(2)
		go first(&done)
		go second(&done)
	}
	done.Wait()
}
