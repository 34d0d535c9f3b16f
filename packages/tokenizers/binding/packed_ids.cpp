#include "packed_ids.hpp"

#include <structmember.h>

#include <vector>

namespace spoke::binding {
namespace {

struct PackedIds {
  PyObject head;
  // Null once the encoding has been laid out, and then its method `_laid_out_ids` has the ids.
  PyObject* packed;
  PyObject* plan;
  PyObject* text;
  char special;
};

PyTypeObject* packed_ids_type;

PackedIds& fields_of(PyObject* self) { return *reinterpret_cast<PackedIds*>(self); }

nb::object list_of_buffer(nb::handle packed) {
  const Borrowed borrowed(packed);
  const std::string_view bytes = borrowed.bytes();
  return id_list({reinterpret_cast<const uint32_t*>(bytes.data()), bytes.size() / 4});
}

PyObject* get_ids(PyObject* self, void*) {
  if (fields_of(self).packed == nullptr) {
    return PyObject_CallMethod(self, "_laid_out_ids", nullptr);
  }
  try {
    return list_of_buffer(fields_of(self).packed).release().ptr();
  } catch (nb::python_error& error) {
    error.restore();
    return nullptr;
  } catch (const std::bad_alloc&) {
    return PyErr_NoMemory();
  }
}

void deallocate(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  const PackedIds& fields = fields_of(self);
  for (PyObject* field : {fields.packed, fields.plan, fields.text}) {
    Py_XDECREF(field);
  }
  reinterpret_cast<freefunc>(PyType_GetSlot(type, Py_tp_free))(self);
  Py_DECREF(reinterpret_cast<PyObject*>(type));
}

}  // namespace

// Making an int costs more than encoding its token, so each id's is made once. The GIL guards them.
nb::object id_list(std::span<const uint32_t> ids) {
  static std::vector<PyObject*> known;
  nb::object list = checked(PyList_New(ids.size()));
  for (size_t index = 0; index < ids.size(); ++index) {
    const uint32_t id = ids[index];
    PyObject* item = id < known.size() ? known[id] : nullptr;
    if (item != nullptr) [[likely]] {
      Py_INCREF(item);
    } else {
      item = checked(PyLong_FromUnsignedLong(id)).release().ptr();
      if (id < core::kIdLimit) {
        known.resize(std::max<size_t>(known.size(), id + 1));
        known[id] = Py_NewRef(item);
      }
    }
    PyList_SetItem(list.ptr(), index, item);
  }
  return list;
}

nb::object new_packed_ids(nb::handle type, nb::object packed, nb::handle plan, nb::handle text,
                          bool special) {
  auto* subtype = reinterpret_cast<PyTypeObject*>(type.ptr());
  core::require(PyType_Check(type.ptr()) && PyType_IsSubtype(subtype, packed_ids_type),
                "an encoding must be a PackedIds");
  nb::object made = checked(PyType_GenericAlloc(subtype, 0));
  PackedIds& fields = fields_of(made.ptr());
  fields.packed = packed.release().ptr();
  fields.plan = plan.inc_ref().ptr();
  fields.text = text.inc_ref().ptr();
  fields.special = special;
  return made;
}

void define_packed_ids(nb::module_& module) {
  static PyMemberDef members[] = {
      {"_packed", T_OBJECT, offsetof(PackedIds, packed), 0, nullptr},
      {"_plan", T_OBJECT_EX, offsetof(PackedIds, plan), READONLY, nullptr},
      {"_text", T_OBJECT_EX, offsetof(PackedIds, text), READONLY, nullptr},
      {"_special", T_BOOL, offsetof(PackedIds, special), READONLY, nullptr},
      {}};
  static PyGetSetDef properties[] = {{"ids", get_ids, nullptr, "The id of each token.", nullptr},
                                     {}};
  static PyType_Slot slots[] = {{Py_tp_members, members},
                                {Py_tp_getset, properties},
                                {Py_tp_dealloc, reinterpret_cast<void*>(deallocate)},
                                {}};
  static PyType_Spec spec = {"spoke_tokenizers._core.PackedIds", sizeof(PackedIds), 0,
                             Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
  const nb::object type = checked(PyType_FromSpec(&spec));
  packed_ids_type = reinterpret_cast<PyTypeObject*>(type.inc_ref().ptr());
  module.attr("PackedIds") = type;
  module.def("id_list", list_of_buffer);
  module.def("new_packed_ids", new_packed_ids);
}

}  // namespace spoke::binding
