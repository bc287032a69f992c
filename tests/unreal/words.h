// The lines that rig.py sends to a program, and the texts in its answers.
#pragma once

#include <iostream>
#include <sstream>

#include "level.h"

using std::cout;
using std::string;

inline string hex(const string& bytes) {
  string text = "\"";
  for (uint8_t byte : bytes) text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
  return text + '"';
}

struct Words : std::istringstream {
  using std::istringstream::istringstream;
  string text() {
    string word;
    *this >> word;
    return word == "-" ? "" : word;
  }
  string bytes() {
    string digits = text(), result;
    for (size_t i = 0; i < digits.size(); i += 2) result += char(stoi(digits.substr(i, 2), 0, 16));
    return result;
  }
  double number() { return atof(text().c_str()); }
  uint32_t whole() { return static_cast<uint32_t>(number()); }
  ue::Vector vector() { return {number(), number(), number()}; }
  ue::Transform transform() {
    const ue::Vector location = vector(), turn = vector();
    return {rotator(turn.x, turn.y, turn.z), location};
  }
};

template <class Program>
void obey_lines(Program& program) {
  for (string line; getline(std::cin, line); cout << std::endl) {
    Words words(line);
    const string verb = words.text();
    if (!program.answer(verb, words)) program.obey(verb, words), cout << "null";
  }
}
