// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {IQuestionnaireBatchVerifier, IQuestionnaireVerifier} from "../v2/IQuestionnaireVerifiers.sol";
import {QuestionnaireBatchVerifier} from "../v2/QuestionnaireBatchVerifier.sol";

/// @notice A broken verifier, which accepts anything while claiming another one's key.
contract AcceptingQuestionnaireVerifier is IQuestionnaireVerifier, IQuestionnaireBatchVerifier {
    QuestionnaireBatchVerifier private immutable _imitated;

    constructor(QuestionnaireBatchVerifier imitated) {
        _imitated = imitated;
    }

    function verifyingKey() external view returns (uint256[56] memory) {
        return _imitated.verifyingKey();
    }

    function combine(uint256[16] calldata shared) external view returns (uint256[2] memory) {
        return _imitated.combine(shared);
    }

    function verifyProof(uint256[2] calldata, uint256[2][2] calldata, uint256[2] calldata, uint256[20] calldata)
        external
        pure
        returns (bool)
    {
        return true;
    }

    function verifyBatch(uint256[2] calldata, uint256[] calldata) external pure returns (bool) {
        return true;
    }
}
