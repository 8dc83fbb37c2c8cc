// A parser with two bugs. A comment `finds KIND` stands on each line where a finding belongs.
package main

import "os"

func parse(b []byte) int {
	table := [4]int{1, 2, 3, 4}
	if len(b) < 3 || b[0] != 'P' {
		return 0
	}
	switch b[1] {
	case 'i':
		if b[2] <= 4 {
			return table[b[2]] // finds abort
		}
	case 'd':
		if b[2] != 1 {
			return 100 / int(b[2]) // finds abort
		}
	case 'r':
		defer func() { recover() }()
		return table[b[2]&7]
	}
	return 1
}

func main() {
	buffer := make([]byte, 3)
	n, _ := os.Stdin.Read(buffer)
	done := make(chan int)
	go func() { done <- parse(buffer[:n]) }()
	os.Exit(<-done & 1)
}
