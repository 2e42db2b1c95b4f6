// The line of Python that has asked for what this thread is doing.
#pragma once

namespace tilecheck::device {

/// `file:line`, outside PyTorch and tilecheck, or an empty text. It lasts as long as the process.
const char *callSite();
/// "a.py:3 or a.py:4", which lasts as long. Either may be null.
const char *eitherSite(const char *first, const char *second);

} // namespace tilecheck::device
