// The types of array element, and Octave's arrays of each.
#pragma once

#include "failure.h"
#include "octave_api.h"

namespace tally {

enum class Element : uint8_t {
    real, single, complex, single_complex,
    int8, int16, int32, int64, uint8, uint16, uint32, uint64,
    logical, text, escaped_text, // the last is a double-quoted string
};

// Returns nothing for a value that is not an array of numbers, truth values or characters.
inline std::optional<Element> element_of(const octave_value &value) {
    switch (value.builtin_type()) {
    case btyp_double: return Element::real;
    case btyp_float: return Element::single;
    case btyp_complex: return Element::complex;
    case btyp_float_complex: return Element::single_complex;
    case btyp_int8: return Element::int8;
    case btyp_int16: return Element::int16;
    case btyp_int32: return Element::int32;
    case btyp_int64: return Element::int64;
    case btyp_uint8: return Element::uint8;
    case btyp_uint16: return Element::uint16;
    case btyp_uint32: return Element::uint32;
    case btyp_uint64: return Element::uint64;
    case btyp_bool: return Element::logical;
    case btyp_char: return value.is_dq_string() ? Element::escaped_text : Element::text;
    default: return std::nullopt;
    }
}

// Calls visit with a zero of the element's C++ type.
template <typename Visit> auto with_type(Element element, Visit visit) {
    switch (element) {
    case Element::real: return visit(double());
    case Element::single: return visit(float());
    case Element::complex: return visit(Complex());
    case Element::single_complex: return visit(FloatComplex());
    case Element::int8: return visit(octave_int8());
    case Element::int16: return visit(octave_int16());
    case Element::int32: return visit(octave_int32());
    case Element::int64: return visit(octave_int64());
    case Element::uint8: return visit(octave_uint8());
    case Element::uint16: return visit(octave_uint16());
    case Element::uint32: return visit(octave_uint32());
    case Element::uint64: return visit(octave_uint64());
    case Element::logical: return visit(bool());
    case Element::text:
    case Element::escaped_text: return visit(char());
    }
    fail("MPI:not-a-value", "the message names an unknown element type");
}

inline size_t size_of(Element element) {
    return with_type(element, [](auto zero) { return sizeof zero; });
}

// The value's own array, shared and not copied. Octave copies a shared array before it writes to it.
inline Array<double> array_of(const octave_value &v, double) { return v.array_value(); }
inline Array<float> array_of(const octave_value &v, float) { return v.float_array_value(); }
inline Array<Complex> array_of(const octave_value &v, Complex) { return v.complex_array_value(); }
inline Array<FloatComplex> array_of(const octave_value &v, FloatComplex) { return v.float_complex_array_value(); }
inline Array<bool> array_of(const octave_value &v, bool) { return v.bool_array_value(); }
inline Array<char> array_of(const octave_value &v, char) { return v.char_array_value(); }
template <typename T> Array<octave_int<T>> array_of(const octave_value &v, octave_int<T>) {
    return octave_value_extract<intNDArray<octave_int<T>>>(v);
}

} // namespace tally
