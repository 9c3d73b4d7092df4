package attr

import "slices"

type attribute struct {
	key      *Key
	value    Value
	deleting bool // its callback is running, and must not run again
}

// Set holds one object's attributes, oldest first. The zero value is empty.
// A callback may change the Set, so no position in it is kept across one.
type Set struct {
	attributes []*attribute
}

// Empty reports whether there are no attributes.
func (s *Set) Empty() bool { return len(s.attributes) == 0 }

// Get returns the value stored under a key.
func (s *Set) Get(key *Key) (Value, bool) {
	if found := s.find(key); found != nil {
		return found.value, true
	}
	return Value{}, false
}

// Put stores a value, after deleting the one that it replaces.
func (s *Set) Put(owner Object, key *Key, value Value) error {
	key.uses++
	defer key.drop()
	if err := s.Delete(owner, key); err != nil {
		return err
	}
	s.add(key, value)
	return nil
}

// Delete removes the attribute, if there is one. It stays if its callback fails.
func (s *Set) Delete(owner Object, key *Key) error {
	found := s.find(key)
	if found == nil || found.deleting {
		return nil
	}
	return s.remove(owner, found)
}

// Clear deletes all attributes, newest first, and stops at the first callback that fails.
func (s *Set) Clear(owner Object) error {
	for !s.Empty() {
		if err := s.remove(owner, s.attributes[len(s.attributes)-1]); err != nil {
			return err
		}
	}
	return nil
}

// Discard deletes all attributes of an object that is going away whatever the callbacks say.
func (s *Set) Discard(owner Object) {
	for s.Clear(owner) != nil && !s.Empty() {
		s.forget(s.attributes[len(s.attributes)-1])
	}
}

// CopyTo gives a new object what the keys' copy callbacks make of this one's attributes.
// After an error the caller should Discard the target.
func (s *Set) CopyTo(target *Set, owner Object) error {
	for _, original := range slices.Clone(s.attributes) {
		if original.key.Copy != nil && slices.Contains(s.attributes, original) {
			if err := target.copyFrom(owner, original); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Set) copyFrom(owner Object, original *attribute) error {
	original.key.uses++
	defer original.key.drop()
	value, keep, err := original.key.Copy(owner, original.value)
	if err == nil && keep {
		s.add(original.key, value)
	}
	return err
}

func (s *Set) add(key *Key, value Value) {
	key.uses++
	s.attributes = append(s.attributes, &attribute{key: key, value: value})
}

func (s *Set) remove(owner Object, a *attribute) error {
	if a.key.Delete != nil && !a.deleting {
		a.deleting = true
		err := a.key.Delete(owner, a.value)
		a.deleting = false
		if err != nil {
			return err
		}
	}
	s.forget(a)
	return nil
}

func (s *Set) forget(a *attribute) {
	if at := slices.Index(s.attributes, a); at >= 0 {
		s.attributes = slices.Delete(s.attributes, at, at+1)
		a.key.drop()
	}
}

// find prefers the newest, since a delete callback may set its own key again.
func (s *Set) find(key *Key) *attribute {
	for _, a := range slices.Backward(s.attributes) {
		if a.key == key {
			return a
		}
	}
	return nil
}
