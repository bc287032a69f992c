#pragma once

#include <string>

namespace statecast {

// The 32 bytes of HMAC-SHA256 (RFC 2104, FIPS 180-4), which prove the token.
std::string hmac_sha256(const std::string& key, const std::string& message);

}  // namespace statecast
