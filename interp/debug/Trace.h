// Prints the results of every op that one program runs.
#pragma once

#include "interp/debug/Listing.h"
#include "interp/engine/Observer.h"

#include <functional>

namespace tilecheck::debug {

class Trace : public Observer {
public:
  Trace(const Listing &listing, uint32_t program, std::function<void(std::string_view)> print)
      : listing(listing), program(program), print(std::move(print)) {}

  bool needsEveryValue() const override { return true; }
  Status before(Frame &frame, const Instruction &instruction) override;
  Status after(Frame &frame, const Instruction &instruction) override;

private:
  void show(Frame &frame, uint32_t op) const;

  const Listing &listing;
  uint32_t program;
  std::function<void(std::string_view)> print;
};

} // namespace tilecheck::debug
