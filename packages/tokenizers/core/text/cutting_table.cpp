#include "text/cutting_table.hpp"

namespace spoke::core {
namespace {

constexpr size_t kMostCuttingCells = 1 << 17;

}  // namespace

std::shared_ptr<const CuttingTable> CuttingTable::make(std::shared_ptr<const PatternTable> source) {
  for (uint32_t kind = 0; kind < source->width(); ++kind) {
    if (source->looks_behind() || source->matches(source->start(), kind)) {
      return nullptr;
    }
  }
  const auto table = std::make_shared<CuttingTable>();
  table->source_ = std::move(source);
  if (!table->fill()) {
    return nullptr;
  }
  table->find_seams();
  return table;
}

bool CuttingTable::is_seam(Marked left, Marked right) const {
  const auto before = source_->class_of_byte(left % kStartsPiece);
  const auto after = source_->class_of_byte(right % kStartsPiece);
  return right >= kStartsPiece || (before && after && seams_[*before * source_->width() + *after]);
}

// The left character is always in a match, and no attempt tells the right one from an end.
void CuttingTable::find_seams() {
  const PatternTable& source = *source_;
  const uint32_t edge = source.width() - 1;
  for (uint32_t left = 0; left < source.width(); ++left) {
    for (uint32_t right = 0; right < source.width(); ++right) {
      bool holds = source.matches(source.target(source.start(), left), edge);
      for (uint32_t state = 0; holds && state < source.state_count(); ++state) {
        const uint32_t reached = source.target(state, left);
        holds = source.target(reached, right) == PatternTable::kDead &&
                source.matches(reached, right) == source.matches(reached, edge);
      }
      seams_.push_back(holds);
    }
  }
}

// Nothing, if the attempt has to go back.
std::optional<CuttingTable::Move> CuttingTable::move(uint32_t attempt, uint32_t kind,
                                                     bool starts_piece) const {
  constexpr uint32_t kDead = PatternTable::kDead;
  const uint32_t fresh = source_->target(source_->start(), kind);
  const Move after_ending = {fresh, kCut | kEnding};
  if (attempt == source_->state_count() || (attempt == kDead && starts_piece)) {
    return after_ending;
  }
  if (attempt == kDead) {
    return Move{fresh, fresh == kDead ? uint8_t{0} : kCut};
  }
  const bool matches = source_->matches(attempt, starts_piece ? source_->width() - 1 : kind);
  if (starts_piece || source_->target(attempt, kind) == kDead) {
    return matches ? std::optional(after_ending) : std::nullopt;
  }
  return Move{source_->target(attempt, kind), matches ? kEnding : uint8_t{0}};
}

CuttingTable::Cell CuttingTable::work_out(State state, uint32_t kind, bool starts_piece,
                                          std::map<State, size_t>& numbers) {
  std::optional<Move> made = move(state.attempt, kind, starts_piece);
  uint8_t amends = 0;
  if (!made && state.fallback != kNone) {
    made = move(state.fallback, kind, starts_piece);
    amends = state.amends;
  }
  if (!made) {
    return kGoBack;
  }
  State next = {made->attempt};
  if (may_go_back_[next.attempt] && made->flags != 0) {
    next.fallback =
        made->flags & kCut ? PatternTable::kDead : source_->target(source_->start(), kind);
    next.amends = made->flags == (kCut | kEnding) ? 0 : kAmends;
  }
  const auto [place, is_new] = numbers.try_emplace(next, states_.size());
  if (is_new) {
    states_.push_back(next);
  }
  return cell_of(place->second, made->flags | amends);
}

bool CuttingTable::fill() {
  const uint32_t columns = 2 * source_->width();
  const auto fits = [&](size_t states) {
    return ((states + 1) << kFlagBits) * columns <= kMostCuttingCells;
  };
  if (!fits(source_->state_count())) {
    return false;
  }
  std::map<State, size_t> numbers;
  for (uint32_t attempt = 0; attempt <= source_->state_count(); ++attempt) {
    numbers[states_.emplace_back(State{attempt})] = attempt;
    may_go_back_.push_back(false);
    for (uint32_t index = 0; index < columns; ++index) {
      may_go_back_.back() = may_go_back_.back() || !move(attempt, index / 2, index % 2);
    }
  }
  std::vector<Cell> by_state;
  for (size_t state = 0; state < states_.size(); ++state) {
    for (uint32_t index = 0; index < columns; ++index) {
      by_state.push_back(work_out(states_[state], index / 2, index % 2, numbers));
    }
    if (!fits(states_.size())) {
      return false;
    }
  }
  height_ = cell_of(states_.size(), 0);
  for (uint32_t index = 0; index < columns; ++index) {
    cells_.insert(cells_.end(), 1 << kFlagBits, kGoBack);
    for (size_t state = 0; state < states_.size(); ++state) {
      cells_.insert(cells_.end(), 1 << kFlagBits, by_state[state * columns + index]);
    }
  }
  cells_.insert(cells_.end(), 2 * height_, kWideCharacter);
  for (uint32_t byte = 0; byte < 256; ++byte) {
    const uint32_t kind = source_->class_of_byte(byte).value_or(source_->width());
    byte_columns_[byte] = column(kind, false);
    byte_columns_[kStartsPiece + byte] = column(kind, true);
  }
  return true;
}

}  // namespace spoke::core
