#include "engine.hpp"

#include <thread>

namespace spoke::core {
namespace {

// A thread that is preempted holds on to its workspace, so more than one per CPU can be in use.
constexpr size_t kSpareWorkspaces = 4;
// One huge text must not leave its working memory behind.
constexpr size_t kMostKeptBytes = 1 << 20;

std::unique_ptr<Model> read_model(std::string_view description, Tables& tables) {
  static constexpr std::pair<std::string_view, decltype(&read_bpe)> kReaders[] = {
      {"BPE", read_bpe},
      {"Unigram", read_unigram},
      {"WordLevel", read_word_level},
      {"WordPiece", read_word_piece},
      {"spoke.SentencePieceWords", read_sentencepiece_words},
  };
  FieldReader fields(description);
  const std::string_view name = fields.bytes();
  for (const auto& [known, read] : kReaders) {
    if (name == known) {
      return read(fields, tables);
    }
  }
  throw std::invalid_argument("the kind of model is unknown");
}

bool is_large(const Scratch& scratch) {
  return std::max({scratch.normalized.bytes.capacity(), scratch.normalized.new_bytes.capacity(),
                   scratch.split.bytes.capacity(), scratch.split.new_bytes.capacity(),
                   scratch.segments.capacity() * sizeof(Segment)}) > kMostKeptBytes;
}

}  // namespace

Engine::Engine(std::string_view description, std::string_view stored_tables)
    : tables_(stored_tables),
      model_(read_model(description, tables_)),
      seeds_(tables_.get([this] { return WordEncoder::find_seeds(*model_); })),
      idle_(std::thread::hardware_concurrency() + kSpareWorkspaces) {
  WordEncoder::check_seeds(*model_, seeds_);
  reset_cache();
}

Engine::~Engine() { drop_idle(); }

void Engine::reset_cache() const {
  drop_idle();
  Lease fresh(*this);
}

void Engine::drop_idle() const {
  for (std::atomic<Workspace*>& place : idle_) {
    delete place.exchange(nullptr);
  }
}

Engine::Lease::Lease(const Engine& engine) : engine_(engine) {
  for (auto place = engine.idle_.begin(); !workspace_ && place != engine.idle_.end(); ++place) {
    workspace_.reset(place->exchange(nullptr));
  }
  if (!workspace_) {
    workspace_.reset(new Workspace{{engine.model(), engine.seeds_}, {}});
  }
  workspace_->scratch.out.random_state = 0;
}

Engine::Lease::~Lease() {
  if (is_large(workspace_->scratch)) {
    workspace_->scratch = {};
  }
  for (std::atomic<Workspace*>& place : engine_.idle_) {
    Workspace* vacant = nullptr;
    if (place.compare_exchange_strong(vacant, workspace_.get())) {
      static_cast<void>(workspace_.release());
      return;
    }
  }
}

}  // namespace spoke::core
