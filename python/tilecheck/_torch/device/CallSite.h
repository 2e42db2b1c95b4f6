// The line of Python that has asked for what this thread is doing.
#pragma once

namespace tilecheck::device {

/// `file:line`, outside PyTorch and tilecheck, or an empty text. It lasts as long as the process.
const char *callSite();

} // namespace tilecheck::device
