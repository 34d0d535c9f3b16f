// What a model works out from its description. Each table is made, or else taken from a compiled
// file, in the order in which the model asks for them.
#pragma once

#include <optional>
#include <vector>

#include "fields.hpp"

namespace spoke::core {

class Tables {
 public:
  // With nothing stored, the tables are made.
  explicit Tables(std::string_view stored) {
    if (!stored.empty()) {
      stored_.emplace(stored);
    }
  }

  // `make` returns a Buffer. The caller checks the table, since a file may hold anything.
  template <typename Make>
  auto get(Make make) {
    using Item = std::remove_reference_t<decltype(make()[0])>;
    std::span<const Item> table;
    if (stored_) {
      table = stored_->array<Item>();
    } else {
      Buffer<Item> made = make();
      table = made;
      owned_.push_back(std::move(made).release());
    }
    tables_.push_back(bytes_of(table));
    return table;
  }

  Buffer<char> as_row() const {
    Buffer<char> row;
    for (const std::string_view table : tables_) {
      append_field(row, table);
    }
    return row;
  }

 private:
  std::optional<FieldReader> stored_;
  std::vector<Allocation> owned_;
  std::vector<std::string_view> tables_;
};

}  // namespace spoke::core
