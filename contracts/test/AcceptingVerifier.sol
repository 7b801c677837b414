// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {BatchVerifier} from "../BatchVerifier.sol";
import {IBatchVerifier, IVerifier} from "../interfaces/IVerifiers.sol";

/// @notice A broken verifier that accepts anything, while claiming another one's key.
contract AcceptingVerifier is IVerifier, IBatchVerifier {
    BatchVerifier private immutable _imitated;

    constructor(BatchVerifier imitated) {
        _imitated = imitated;
    }

    function verifyingKey() external view returns (uint256[34] memory) {
        return _imitated.verifyingKey();
    }

    function verifyProof(uint256[2] calldata, uint256[2][2] calldata, uint256[2] calldata, uint256[9] calldata)
        external
        pure
        returns (bool)
    {
        return true;
    }

    function verifyBatch(uint256[7] calldata, uint256[] calldata) external pure returns (bool) {
        return true;
    }
}
