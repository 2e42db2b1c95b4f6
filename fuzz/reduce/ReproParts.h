// The files of repro/, which the build puts into the binary.
#pragma once

#include <string_view>

namespace tilecheck::reduce {

extern const std::string_view commonPart, crashPart, wrongPart;

} // namespace tilecheck::reduce
