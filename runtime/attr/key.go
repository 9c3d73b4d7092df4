// Package attr caches users' values on communicators, datatypes and windows.
package attr

// Class is the kind of object that a key is for.
type Class uint8

// The objects that have attributes.
const (
	Communicator Class = iota
	Datatype
	Window
)

// String names the class as messages do.
func (c Class) String() string {
	return [...]string{Communicator: "communicator", Datatype: "datatype", Window: "window"}[c]
}

// Object is the handle by which callbacks know the owner of a Set.
type Object = uint32

// Key identifies an attribute, and says what happens when its object is copied or freed.
// The callbacks may call MPI, even on the Set that runs them.
type Key struct {
	Class   Class
	Copy    func(from Object, value Value) (copied Value, keep bool, err error) // nil copies nothing
	Delete  func(from Object, value Value) error                                // may be nil
	Retired func()                                                              // runs once the key is freed and unused

	uses  int
	freed bool
}

// Freed reports whether only its attributes keep the key alive.
func (k *Key) Freed() bool { return k.freed }

// Free gives up the user's hold on the key, which lives until its last attribute is deleted.
func (k *Key) Free() {
	k.freed = true
	k.retireIfUnused()
}

func (k *Key) drop() {
	k.uses--
	k.retireIfUnused()
}

func (k *Key) retireIfUnused() {
	if k.freed && k.uses == 0 && k.Retired != nil {
		k.Retired()
	}
}
