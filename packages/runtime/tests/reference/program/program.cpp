// `program weights.bin COUNT ID...` prints the greedy tokens that follow the ids.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <spoke/runtime.hpp>
#include <string>
#include <vector>

int main(int count, char** arguments) try {
  const size_t size = std::filesystem::file_size(arguments[1]);
  std::vector<uint64_t> file(size / 8 + 1);
  std::ifstream(arguments[1], std::ios::binary).read(reinterpret_cast<char*>(file.data()), size);
  spoke::runtime::Model model(file.data(), size, 2);
  spoke::runtime::Sequence sequence(model);

  std::vector<int32_t> ids;
  for (int index = 3; index < count; ++index) {
    ids.push_back(std::stoi(arguments[index]));
  }
  std::vector<float> logits(model.vocabulary_size());
  for (int left = std::stoi(arguments[2]); left > 0; --left) {
    const spoke_step step = {sequence.get(), ids.data(), ids.size(), logits.data(), 1};
    model.forward({&step, 1});
    ids = {model.sample(logits, {0, 0, 1, 0}, 0)};
    std::cout << ids[0] << ' ';
  }
} catch (const spoke::runtime::Error& error) {
  std::cerr << error.what();
  return 1;
}
