// Draws a wrong result as SVG, with a legend and the first wrong values.
#pragma once

#include "fuzz/report/Html.h"
#include "fuzz/report/Picture.h"

namespace tilecheck::report {

Html drawPictures(const Pictures &pictures);

} // namespace tilecheck::report
