// Reads a ZMTP stream in pieces of a given size, and answers with its messages, or null if broken.
#include "statecast/zmtp.h"
#include "words.h"

int main() {
  for (string line; getline(std::cin, line); cout << std::endl) {
    Words words(line);
    const size_t piece = words.whole();
    const string stream = words.bytes();
    statecast::zmtp::Reader reader;
    std::vector<statecast::zmtp::Message> messages;
    bool is_sound = true;
    for (size_t at = 0; is_sound && at < stream.size(); at += piece) {
      is_sound = reader.feed(std::string_view(stream).substr(at, piece), 1 << 20, messages);
    }
    string parts;
    for (const auto& message : messages) {
      for (const string& part : message) parts += part;
    }
    cout << (is_sound ? hex(parts) : "null");
  }
}
