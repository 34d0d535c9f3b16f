// A model with its tables, and the idle workspaces of the threads that use it. Tokenizers that
// differ only in their other steps share one, and so share its caches.
//
// It has no lock, because a fork could leave one held for ever in the child.
#pragma once

#include <atomic>

#include "added_tokens.hpp"
#include "model/word_encoder.hpp"

namespace spoke::core {

// What one thread needs, apart from its cache.
struct Scratch {
  Text normalized;
  Text split;
  Buffer<Segment> segments;
  Buffer<Segment> inner_segments;
  Output out;
};

struct Workspace {
  WordEncoder words;
  Scratch scratch;
};

class Engine {
 public:
  // Puts its workspace back when it goes.
  class Lease {
   public:
    explicit Lease(const Engine& engine);
    ~Lease();

    Workspace& operator*() const { return *workspace_; }

   private:
    const Engine& engine_;
    std::unique_ptr<Workspace> workspace_;
  };

  // Both rows of fields outlive it. If `stored_tables` is empty, it makes them.
  Engine(std::string_view description, std::string_view stored_tables);
  ~Engine();

  const Model& model() const { return *model_; }
  const Tables& tables() const { return tables_; }

  // Leaves one workspace, which has seen no text.
  void reset_cache() const;

 private:
  void drop_idle() const;

  Tables tables_;
  std::unique_ptr<Model> model_;
  std::span<const uint32_t> seeds_;
  mutable std::vector<std::atomic<Workspace*>> idle_;
};

}  // namespace spoke::core
