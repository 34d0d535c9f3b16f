// Counting words, and learning tokens from them.
#include <nanobind/stl/string_view.h>

#include "training/bpe_trainer.hpp"
#include "training/parity_trainer.hpp"
#include "training/unigram_trainer.hpp"
#include "training/word_counter.hpp"
#include "values.hpp"

namespace spoke::binding {
namespace {

// Each report is also when Python gets to see a Ctrl-C. `progress` may be None.
core::Workers::Report reporting_to(nb::handle progress) {
  return [progress](const char* stage, size_t done, size_t total) {
    const nb::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0) {
      throw nb::python_error();
    }
    if (!progress.is_none()) {
      progress(stage, done, total);
    }
  };
}

class PyWordCounter {
 public:
  PyWordCounter(nb::handle tokenizer, bool may_cut, bool spells_bytes, bool has_hooks,
                size_t threads)
      : tokenizer_(nb::borrow(tokenizer)),
        has_hooks_(has_hooks),
        threads_(has_hooks ? 1 : threads),
        counter_(core_of(tokenizer), may_cut, spells_bytes) {}

  // Without counts, each text occurs once.
  void add_texts(const nb::tuple& texts, const nb::tuple& counts) {
    std::vector<core::Passage> passages;
    for (size_t index = 0; index < texts.size(); ++index) {
      const uint64_t count = index < counts.size() ? nb::cast<uint64_t>(counts[index]) : 1;
      passages.push_back({utf8(texts[index]), count});
    }
    add(passages);
  }

  // Each block is its bytes, and whether they start at a cut.
  void add_lines(const nb::tuple& blocks) {
    std::vector<core::Passage> passages;
    for (const nb::handle block : blocks) {
      const auto bytes = nb::cast<nb::bytes>(block[0]);
      passages.push_back({{bytes.c_str(), bytes.size()}, 1, true, nb::cast<bool>(block[1])});
    }
    add(passages);
  }

  size_t next_cut(nb::handle line, size_t position) const {
    return counter_.next_cut(Borrowed(line).bytes(), position);
  }

  core::Corpus finish() {
    core::Workers workers(1, reporting_to(Py_None));
    const nb::gil_scoped_release released;
    return counter_.finish(workers);
  }

 private:
  void add(std::span<const core::Passage> passages) {
    core::Workers workers(threads_, reporting_to(Py_None));
    without_gil_if(!has_hooks_, [&] { counter_.add(passages, workers); });
  }

  nb::object tokenizer_;
  bool has_hooks_;
  size_t threads_;
  core::WordCounter counter_;
};

void make_settings(core::MergeSettings* place, const nb::list& first_tokens, uint64_t min_frequency,
                   uint64_t max_token_length, std::string_view prefix, std::string_view suffix) {
  std::vector<std::string> tokens;
  for (const nb::handle token : first_tokens) {
    tokens.emplace_back(utf8(token));
  }
  new (place) core::MergeSettings{std::move(tokens), min_frequency, max_token_length,
                                  std::string(prefix), std::string(suffix)};
}

nb::tuple tokens_and_merges(const core::LearnedMerges& learned) {
  const nb::object tokens =
      make_list(learned.tokens.size(), [&](size_t index) { return to_str(learned.tokens[index]); });
  const auto merge_at = [&](size_t index) {
    const auto [left, right] = learned.merges[index];
    return nb::make_tuple(tokens[left], tokens[right]);
  };
  return nb::make_tuple(tokens, make_list(learned.merges.size(), merge_at));
}

struct PyCorpus {
  explicit PyCorpus(PyWordCounter& counter) : corpus(counter.finish()) {}

  nb::object alphabet() const {
    return make_list(corpus.alphabet.size(), [this](size_t index) {
      return nb::make_tuple(to_str(corpus.alphabet[index].text), corpus.alphabet[index].count);
    });
  }

  nb::object most_frequent(size_t limit, uint64_t lowest_count) const {
    const std::vector<uint32_t> words =
        without_gil_if(true, [&] { return corpus.most_frequent(limit, lowest_count); });
    return make_list(words.size(),
                     [&](size_t index) { return to_str(corpus.spell(corpus.word(words[index]))); });
  }

  // It leaves the corpus empty.
  nb::tuple train_bpe(const core::MergeSettings& settings, size_t vocab_size, nb::handle progress) {
    core::Workers workers(1, reporting_to(progress));
    core::Corpus taken = std::exchange(corpus, core::Corpus({}, {}, workers));
    return tokens_and_merges(without_gil_if(
        true, [&] { return core::train_bpe(std::move(taken), settings, vocab_size, workers); }));
  }

  nb::object train_unigram(size_t vocab_size, size_t seed_size, size_t max_piece_length,
                           size_t sub_iterations, double shrinking_factor, size_t threads,
                           nb::handle progress) const {
    const core::UnigramSettings settings = {vocab_size, seed_size, max_piece_length, sub_iterations,
                                            shrinking_factor};
    core::Workers workers(threads, reporting_to(progress));
    const std::vector<core::ScoredPiece> pieces =
        without_gil_if(true, [&] { return core::train_unigram(corpus, settings, workers); });
    return make_list(pieces.size(), [&](size_t index) {
      return nb::make_tuple(to_str(pieces[index].text), pieces[index].score);
    });
  }

  core::Corpus corpus;
};

std::vector<const core::Corpus*> corpora_of(const nb::list& given) {
  std::vector<const core::Corpus*> corpora;
  for (const nb::handle each : given) {
    corpora.push_back(&nb::cast<const PyCorpus&>(each).corpus);
  }
  return corpora;
}

nb::tuple train_parity_bpe(const core::MergeSettings& settings, const nb::list& languages,
                           const nb::list& held_out, const nb::list& ratios, size_t merges,
                           bool counts_tokens, size_t global_merges, size_t window, double alpha,
                           nb::handle progress) {
  core::ParitySettings parity = {corpora_of(languages), corpora_of(held_out), {},     merges,
                                 counts_tokens,         global_merges,        window, alpha};
  for (const nb::handle ratio : ratios) {
    parity.ratios.push_back(nb::cast<double>(ratio));
  }
  core::Workers workers(1, reporting_to(progress));
  return tokens_and_merges(
      without_gil_if(true, [&] { return core::train_parity_bpe(settings, parity, workers); }));
}

}  // namespace

void define_training(nb::module_& module) {
  nb::class_<core::MergeSettings>(module, "MergeSettings").def("__init__", make_settings);
  module.def("train_parity_bpe", train_parity_bpe);
  nb::class_<PyWordCounter>(module, "WordCounter")
      .def(nb::init<nb::handle, bool, bool, bool, size_t>())
      .def("add_texts", &PyWordCounter::add_texts)
      .def("add_lines", &PyWordCounter::add_lines)
      .def("next_cut", &PyWordCounter::next_cut);
  nb::class_<PyCorpus>(module, "Corpus")
      .def(nb::init<PyWordCounter&>())
      .def("__len__", [](const PyCorpus& self) { return self.corpus.word_count(); })
      .def("alphabet", &PyCorpus::alphabet)
      .def("most_frequent", &PyCorpus::most_frequent)
      .def("train_bpe", &PyCorpus::train_bpe)
      .def("train_unigram", &PyCorpus::train_unigram);
}

}  // namespace spoke::binding
