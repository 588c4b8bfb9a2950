"""The faces of the engine: batched arrays, and PettingZoo's parallel and AEC APIs."""
