#pragma once

#include "common/spec/names.h"
#include "slipway/v1/event.pb.h"

namespace slipway {

// Whether a watch of the event's experiment ends with it.
inline bool IsLastStep(const v1::Event& event) {
  return event.type() == v1::EVENT_TYPE_DELETED || IsTerminal(event.phase());
}

}  // namespace slipway
