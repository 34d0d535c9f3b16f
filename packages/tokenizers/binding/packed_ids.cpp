#include "packed_ids.hpp"

#include <nanobind/stl/string_view.h>
#include <structmember.h>

#include <vector>

#include "frame.hpp"
#include "trimming.hpp"

namespace spoke::binding {
namespace {

struct PackedSequence {
  PyObject* text;
  const uint32_t* ids;
  size_t size;
  // After truncation.
  size_t kept;
};

// Only `is_packed` ever changes, so threads may share one.
struct PackedIds {
  PyObject head;
  // It holds the ids.
  PyObject* owner;
  PyObject* plan;
  PyObject* frame_object;
  const Frame* frame;
  PackedSequence sequences[2];
  size_t padded_length;
  // Otherwise its method `_laid_out_column` has the columns.
  char is_packed;

  size_t unpadded_size() const { return frame->added + sequences[0].kept + sequences[1].kept; }
  size_t size() const { return std::max(unpadded_size(), padded_length); }
  size_t first_kept(const PackedSequence& of) const {
    return frame->cuts_left ? of.size - of.kept : 0;
  }
};

PyTypeObject* packed_ids_type;

PackedIds& fields_of(PyObject* self) { return *reinterpret_cast<PackedIds*>(self); }

const PackedIds& packed_fields(nb::handle self) {
  core::require(PyType_IsSubtype(Py_TYPE(self.ptr()), packed_ids_type) &&
                    fields_of(self.ptr()).frame != nullptr,
                "the encoding is not packed");
  return fields_of(self.ptr());
}

// Returns a new reference. Making an int costs more than encoding its token, so each is made once
// where the GIL guards them. Without it, threads would fight over their reference counts.
PyObject* shared_int(uint32_t value) {
#ifndef Py_GIL_DISABLED
  static std::vector<PyObject*> known;
  if (value < known.size() && known[value] != nullptr) [[likely]] {
    return Py_NewRef(known[value]);
  }
  if (value < core::kIdLimit) {
    known.resize(std::max<size_t>(known.size(), value + 1));
    known[value] = checked(PyLong_FromUnsignedLong(value)).release().ptr();
    return Py_NewRef(known[value]);
  }
#endif
  return checked(PyLong_FromUnsignedLong(value)).release().ptr();
}

PyObject* span_tuple(core::Span span) {
  // Only so many are kept as shared ints, since one long text would otherwise pin them all.
  constexpr uint32_t kMostShared = 1 << 16;
  nb::object pair = checked(PyTuple_New(2));
  for (Py_ssize_t index = 0; const uint32_t bound : {span.begin, span.end}) {
    PyTuple_SetItem(pair.ptr(), index++,
                    bound < kMostShared ? shared_int(bound)
                                        : checked(PyLong_FromUnsignedLong(bound)).release().ptr());
  }
  // It is in no cycle, and the collector would visit each once to find that out.
  PyObject_GC_UnTrack(pair.ptr());
  return pair.release().ptr();
}

class Column {
 public:
  explicit Column(size_t size) : list(checked(PyList_New(size))) {}

  void take(PyObject* item) { PyList_SetItem(list.ptr(), filled_++, item); }

  void repeat(PyObject* item, size_t count) {
    const nb::object owned = nb::steal(item);
    for (; count > 0; --count) {
      take(Py_NewRef(item));
    }
  }

  nb::object list;

 private:
  Py_ssize_t filled_ = 0;
};

enum class Role { kText, kSpecial, kPadding };

// Calls `fill(column, role, slot, count)` for each stretch of the encoding.
template <typename Fill>
nb::object column_of(const PackedIds& packed, Fill fill) {
  const Frame& frame = *packed.frame;
  const size_t padding = packed.size() - packed.unpadded_size();
  Column column(packed.size());
  if (padding > 0 && frame.pads_left) {
    fill(column, Role::kPadding, frame.padding, padding);
  }
  for (const Frame::Slot slot : frame.slots) {
    const bool is_text = slot.is_sequence();
    fill(column, is_text ? Role::kText : Role::kSpecial, slot,
         is_text ? packed.sequences[slot.sequence()].kept : 1);
  }
  if (padding > 0 && !frame.pads_left) {
    fill(column, Role::kPadding, frame.padding, padding);
  }
  return std::move(column.list);
}

nb::object ids_of(const PackedIds& packed) {
  return column_of(packed, [&](Column& column, Role role, Frame::Slot slot, size_t count) {
    if (role != Role::kText) {
      return column.repeat(shared_int(slot.id), count);
    }
    const PackedSequence& sequence = packed.sequences[slot.sequence()];
    for (const uint32_t id : std::span(sequence.ids + packed.first_kept(sequence), count)) {
      column.take(shared_int(id));
    }
  });
}

template <uint32_t (*kValue)(Role, Frame::Slot)>
nb::object mask_of(const PackedIds& packed) {
  return column_of(packed, [](Column& column, Role role, Frame::Slot slot, size_t count) {
    column.repeat(shared_int(kValue(role, slot)), count);
  });
}

uint32_t type_id(Role, Frame::Slot slot) { return slot.type_id; }
uint32_t is_attended(Role role, Frame::Slot) { return role != Role::kPadding; }
uint32_t is_special(Role role, Frame::Slot) { return role != Role::kText; }

nb::object offsets_of(const PackedIds& packed) {
  const Frame::Trimming trimming = packed.frame->trimming;
  if (trimming == Frame::Trimming::kByLayout) {
    return {};
  }
  const nb::object tokenizer = nb::handle(packed.plan).attr("native");
  return column_of(packed, [&](Column& column, Role role, Frame::Slot slot, size_t count) {
    if (role != Role::kText) {
      return column.repeat(span_tuple({0, 0}), count);
    }
    const PackedSequence& sequence = packed.sequences[slot.sequence()];
    const size_t first = packed.first_kept(sequence);
    core::Analysis found = analysis_of(tokenizer, sequence.text);
    core::require(found.ids.size() == sequence.size, "the text gave other tokens before");
    if (trimming != Frame::Trimming::kNone) {
      core::trim_offsets(core_of(tokenizer).engine.model().tokens, first,
                         trimming == Frame::Trimming::kAllButAPrefix, found);
    }
    for (const core::Span span : std::span(found.offsets.data() + first, count)) {
      column.take(span_tuple(span));
    }
  });
}

// `kRead` returns nothing if only a layout has the column.
template <nb::object (*kRead)(const PackedIds&)>
PyObject* get_column(PyObject* self, void* name) {
  try {
    const PackedIds& packed = fields_of(self);
    if (nb::object list = packed.is_packed && packed.frame ? kRead(packed) : nb::object()) {
      return list.release().ptr();
    }
    return PyObject_CallMethod(self, "_laid_out_column", "s", name);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  }
  return nullptr;
}

void deallocate(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  const PackedIds& fields = fields_of(self);
  for (PyObject* field : {fields.owner, fields.plan, fields.frame_object, fields.sequences[0].text,
                          fields.sequences[1].text}) {
    Py_XDECREF(field);
  }
  reinterpret_cast<freefunc>(PyType_GetSlot(type, Py_tp_free))(self);
  Py_DECREF(reinterpret_cast<PyObject*>(type));
}

nb::object new_encoding(nb::handle type, nb::handle plan, nb::handle frame, nb::handle owner) {
  auto* subtype = reinterpret_cast<PyTypeObject*>(type.ptr());
  core::require(PyType_Check(type.ptr()) && PyType_IsSubtype(subtype, packed_ids_type),
                "an encoding must be a PackedIds");
  nb::object made = checked(PyType_GenericAlloc(subtype, 0));
  PackedIds& fields = fields_of(made.ptr());
  fields.frame = nb::cast<const Frame*>(frame);
  fields.frame_object = frame.inc_ref().ptr();
  fields.owner = owner.inc_ref().ptr();
  fields.plan = plan.inc_ref().ptr();
  fields.is_packed = true;
  return made;
}

// `ids` and `starts` are those of the texts. Each encoding takes as many as the frame holds.
nb::object pack_encodings(nb::handle type, nb::handle plan, nb::handle frame,
                          const nb::tuple& texts, nb::handle ids, nb::handle starts,
                          const nb::list& kept, size_t padded_length) {
  const Borrowed all(ids), bounds(starts);
  const size_t width = nb::cast<const Frame&>(frame).width;
  core::require(bounds.items<int64_t>().size() == texts.size() + 1 && kept.size() == texts.size(),
                "the texts and their ids differ in number");
  return make_list(texts.size() / width, [&](size_t item) {
    nb::object made = new_encoding(type, plan, frame, ids);
    PackedIds& fields = fields_of(made.ptr());
    fields.padded_length = padded_length;
    for (size_t index = item * width; PackedSequence& each : std::span(fields.sequences, width)) {
      const int64_t* start = &bounds.items<int64_t>()[index];
      const size_t size = start[1] - start[0];
      each = {Py_NewRef(nb::handle(texts[index]).ptr()), all.items<uint32_t>().data() + *start,
              size, std::min(size, nb::cast<size_t>(kept[index]))};
      ++index;
    }
    return made;
  });
}

// Returns each text with all its ids, the frame's key, and the length to pad to.
nb::tuple unpacked(nb::handle self) {
  const PackedIds& packed = packed_fields(self);
  const auto sequence_at = [&](size_t index) {
    const PackedSequence& each = packed.sequences[index];
    return nb::make_tuple(nb::handle(each.text), id_list({each.ids, each.size}));
  };
  return nb::make_tuple(make_list(packed.frame->width, sequence_at), packed.frame->key,
                        packed.padded_length);
}

template <nb::object (*kRead)(const PackedIds&)>
PyGetSetDef column_property(const char* name, const char* help) {
  return {name, get_column<kRead>, nullptr, help, const_cast<char*>(name)};
}

}  // namespace

nb::object id_list(std::span<const uint32_t> ids) {
  return make_list(ids.size(), [ids](size_t index) { return nb::steal(shared_int(ids[index])); });
}

nb::object span_list(std::span<const core::Span> spans) {
  return make_list(spans.size(), [spans](size_t at) { return nb::steal(span_tuple(spans[at])); });
}

nb::object pack_encoding(nb::handle type, nb::handle plan, nb::handle frame, nb::handle text,
                         const nb::bytes& ids) {
  nb::object made = new_encoding(type, plan, frame, ids);
  const size_t size = ids.size() / sizeof(uint32_t);
  fields_of(made.ptr()).sequences[0] = {text.inc_ref().ptr(),
                                        static_cast<const uint32_t*>(ids.data()), size, size};
  return made;
}

void define_packed_ids(nb::module_& module) {
  static PyMemberDef members[] = {
      {"_is_packed", T_BOOL, offsetof(PackedIds, is_packed), 0, nullptr},
      {"_plan", T_OBJECT_EX, offsetof(PackedIds, plan), READONLY, nullptr},
      {}};
  static PyGetSetDef properties[] = {
      column_property<ids_of>("ids", "The id of each token."),
      column_property<offsets_of>("offsets", "The characters that each token stands for."),
      column_property<mask_of<type_id>>("type_ids", "The type id of each token."),
      column_property<mask_of<is_attended>>("attention_mask", "0 for padding, and else 1."),
      column_property<mask_of<is_special>>(
          "special_tokens_mask", "1 for padding, and for what the post-processor has put in."),
      {}};
  static PyType_Slot slots[] = {{Py_tp_members, members},
                                {Py_tp_getset, properties},
                                {Py_tp_dealloc, reinterpret_cast<void*>(deallocate)},
                                {}};
  static PyType_Spec spec = {"spoke_tokenizers._core.PackedIds", sizeof(PackedIds), 0,
                             Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
  const nb::object type = checked(PyType_FromSpec(&spec));
  packed_ids_type = reinterpret_cast<PyTypeObject*>(type.inc_ref().ptr());
  type.attr("_unpacked") = nb::cpp_function(unpacked, nb::is_method());
  type.attr("_packed_size") =
      nb::cpp_function([](nb::handle self) { return packed_fields(self).size(); }, nb::is_method());
  module.attr("PackedIds") = type;
  nb::class_<Frame>(module, "Frame")
      .def(nb::init<nb::handle, nb::object>())
      .def_ro("added", &Frame::added);
  module.def("id_list", [](nb::handle ids) { return id_list(Borrowed(ids).items<uint32_t>()); });
  module.def("pack_encodings", pack_encodings);
  module.def("trimmed_span", [](std::string_view token, uint32_t begin, uint32_t end, bool first) {
    return nb::steal(span_tuple(core::trimmed({begin, end}, token, first)));
  });
}

}  // namespace spoke::binding
