package main

import "tallympi/runtime/check/source"

var places source.Book

// placeOf names the place of a call, such as solver.c:88.
func placeOf(site uintptr) string { return places.Place(site).String() }
