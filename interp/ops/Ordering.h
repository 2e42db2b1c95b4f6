// What an access does for the order of memory, and the reports of hazards.
#pragma once

#include "interp/engine/Frame.h"

namespace tilecheck {

/// The touch of an access with `lanes` lanes that begins now. The machine keeps time.
Touch beginAccess(Frame &frame, const Instruction &access, size_t lanes);
/// Notes what that access means for the program's later ones, once it is sure to be carried out.
void commitAccess(Frame &frame, const Touch &touch, size_t lanes);

/// Gives whether no other program has touched what the access writes, or written what it touches.
/// Only programs that run side by side need to ask.
bool claimAccess(Frame &frame, const Instruction &access, const Footprint &footprint, size_t lanes);

/// Keeps the kind of an atomic that reaches `buffer`, for a comparison of two kernels.
void noteAtomicUse(Frame &frame, const Touch &touch, uint32_t buffer);

/// Enters a lapse among the hazards, if the machine has a history or a shadow. `address` is as for
/// `Hazard::add`. `describe` gives the words and the lane for a warning at `instruction`, which is
/// given once for each op and kind of flaw.
void noteHazard(Frame &frame, const Instruction &instruction, const Lapse &lapse, int64_t address,
                llvm::function_ref<std::pair<Phrase, std::string>()> describe);

/// Follows the name of the later access and its element, such as "reads x[0]".
Phrase describeLapse(const Machine &machine, const Lapse &lapse, uint32_t otherProgram);

} // namespace tilecheck
