package attr_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"tallympi/runtime/attr"
)

const owner = 7

func recordingKey(deleted *[]int64) *attr.Key {
	return &attr.Key{Delete: func(_ attr.Object, value attr.Value) error {
		*deleted = append(*deleted, value.ForFortran())
		return nil
	}}
}

func TestClearGoesNewestFirstAndSurvivesCallbacksThatDelete(t *testing.T) {
	var set attr.Set
	var deleted []int64
	first, second := recordingKey(&deleted), recordingKey(&deleted)
	meddler := &attr.Key{}
	meddler.Delete = func(attr.Object, attr.Value) error {
		return errors.Join(set.Delete(owner, meddler), set.Delete(owner, first))
	}
	for i, key := range []*attr.Key{first, second, meddler, recordingKey(&deleted)} {
		require.NoError(t, set.Put(owner, key, attr.Address(int64(i))))
	}
	require.NoError(t, set.Clear(owner))
	require.Equal(t, []int64{3, 0, 1}, deleted)
	require.True(t, set.Empty())
}

func TestAFreedKeyLivesUntilItsLastAttributeGoes(t *testing.T) {
	var original, duplicate attr.Set
	retired := 0
	key := &attr.Key{
		Copy:    func(_ attr.Object, value attr.Value) (attr.Value, bool, error) { return value, true, nil },
		Retired: func() { retired++ },
	}
	require.NoError(t, original.Put(owner, key, attr.Pointer(1)))
	key.Free()
	require.NoError(t, original.Put(owner, key, attr.Pointer(2)))
	require.NoError(t, original.CopyTo(&duplicate, owner))
	require.NoError(t, original.Clear(owner))
	require.Zero(t, retired)
	value, _ := duplicate.Get(key)
	require.EqualValues(t, 2, value.ForC())
	duplicate.Discard(owner)
	require.Equal(t, 1, retired)
}

func TestAnAttributeStaysWhenItsCallbackFails(t *testing.T) {
	var set attr.Set
	refusal := errors.New("no")
	key := &attr.Key{Delete: func(attr.Object, attr.Value) error { return refusal }}
	require.NoError(t, set.Put(owner, key, attr.Integer(-5)))
	require.ErrorIs(t, set.Put(owner, key, attr.Integer(6)), refusal)
	require.ErrorIs(t, set.Clear(owner), refusal)
	value, _ := set.Get(key)
	require.EqualValues(t, -5, value.ForFortran())
	set.Discard(owner)
	require.True(t, set.Empty())
}
