// Prints the ids of a file's text on one line, and then their text.
#include <fstream>
#include <iostream>
#include <iterator>
#include <spoke/tokenizers.hpp>

int main(int, char** arguments) try {
  const spoke::Tokenizer tokenizer(arguments[1]);
  std::ifstream file(arguments[2], std::ios::binary);
  const spoke::Array<uint32_t> ids =
      tokenizer.encode(std::string(std::istreambuf_iterator<char>(file), {}));
  for (const uint32_t id : ids) {
    std::cout << id << ' ';
  }
  std::cout << '\n' << tokenizer.decode({ids.data(), ids.size()});
} catch (const std::invalid_argument& error) {
  std::cerr << error.what();
  return 2;
}
