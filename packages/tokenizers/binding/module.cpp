// The extension module spoke_tokenizers._core. Its types are in _core.pyi.
#include "isa.hpp"
#include "values.hpp"

NB_MODULE(_core, module) {
  namespace core = spoke::core;
  // A tokenizer that a daemon thread still holds at exit is not a leak to warn users about.
  nanobind::set_leak_warnings(false);
  module.def(
      "active_isa", [] { return core::isa_name(core::active_isa()); },
      "The instruction set of new tokenizers: the one that SPOKE_ISA names, or else the fastest.");
  module.def(
      "supported_isas",
      [] {
        return spoke::binding::make_list(core::supported_isas().size(), [](size_t index) {
          return nanobind::str(core::isa_name(core::supported_isas()[index]));
        });
      },
      "The instruction sets that this CPU has kernels for, from the slowest.");
  spoke::binding::define_tokenizer(module);
  spoke::binding::define_token_lists(module);
  spoke::binding::define_steps(module);
  spoke::binding::define_training(module);
  spoke::binding::define_vocabulary(module);
}
