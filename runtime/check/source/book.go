package source

import (
	"strings"
	"sync"
)

// A site is a return address, or a label: a number with labelMark set, which no address of a program has.
const labelMark = 1 << 63

const (
	mostLabels     = 1 << 16
	longestLabel   = 1 << 10
	mostRemembered = 1 << 16 // sites; a cache that is full starts again
)

// Book turns sites into places, and reads each binary once. The zero value is ready, and safe for concurrent use.
type Book struct {
	labels labels

	mu       sync.Mutex
	mappings mappings
	binaries map[string]*binary
	origins  map[uintptr]Origin
	places   map[Origin]Place
	frames   map[uintptr]*scope
}

// labels has a lock of its own, so that making one never waits while a binary is read.
type labels struct {
	sync.Mutex
	texts []string
	sites map[string]uintptr
}

// Label returns a site that stands for a text, such as a script's line.
// The text is cut to 1 KiB. Past 65,536 different ones, the site is that of an unknown place.
func (b *Book) Label(text string) uintptr {
	l := &b.labels
	l.Lock()
	defer l.Unlock()
	text = text[:min(len(text), longestLabel)]
	site, known := l.sites[text]
	if !known && len(l.texts) < mostLabels {
		text, site = strings.Clone(text), labelMark|uintptr(len(l.texts))
		l.texts = append(l.texts, text)
		if l.sites == nil {
			l.sites = map[string]uintptr{}
		}
		l.sites[text] = site
	}
	return site
}

// IsLabel says whether a site was made by Label.
func IsLabel(site uintptr) bool { return site&labelMark != 0 }

// Origin is cheap after the first call for a site, and then outlasts the unloading of its library.
func (b *Book) Origin(site uintptr) Origin {
	if IsLabel(site) {
		b.labels.Lock()
		defer b.labels.Unlock()
		return Origin{Name: b.labels.texts[site&^labelMark]}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.origin(site)
}

func (b *Book) origin(address uintptr) Origin {
	return remember(&b.origins, address, b.mappings.find)
}

// Place returns the place of the call that returns to a site.
func (b *Book) Place(site uintptr) Place { return b.Resolve(b.Origin(site)) }

// Resolve returns the place of an origin, which may be another process's.
func (b *Book) Resolve(origin Origin) Place {
	if origin.Offset == 0 {
		return Place{Label: origin.Name}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return remember(&b.places, origin, func(origin Origin) Place { return b.binary(origin.Name).place(origin.Offset) })
}

func (b *Book) binary(path string) *binary { return remember(&b.binaries, path, openBinary) }

func remember[K comparable, V any](cache *map[K]V, key K, find func(K) V) V {
	value, known := (*cache)[key]
	if !known {
		if *cache == nil || len(*cache) == mostRemembered {
			*cache = map[K]V{}
		}
		value = find(key)
		(*cache)[key] = value
	}
	return value
}
