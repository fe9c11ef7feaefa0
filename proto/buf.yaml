version: v2
lint:
  use:
    - STANDARD
    - COMMENTS
  # Standard methods return the resource itself, as Google's AIPs ask.
  except:
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_REQUEST_STANDARD_NAME
    - RPC_RESPONSE_STANDARD_NAME
breaking:
  # The strictest: generated code keeps compiling, and the wire and JSON forms stay the same.
  use:
    - FILE
