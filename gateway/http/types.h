#pragma once

#include "common/http/exchange.h"
#include "common/http/message.h"

// The words of HTTP that all parts of the gateway use.
namespace slipway::gateway {

using http::BodyFormat;
using http::Exchange;
using http::Fields;
using http::HttpStatusOf;
using http::MakeResponse;
using http::ReasonPhrase;
using http::Refusal;
using http::Request;
using http::Response;
using http::Site;
using http::ValueOf;

}  // namespace slipway::gateway
