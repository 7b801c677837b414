// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

/// @dev alpha; beta, gamma and delta; then a point for 1 and for each of the 20 public signals.
uint256 constant KEY_WORDS = 56;

/// @title A verifying key, kept in the contract's code
/// @dev Word by word: Solidity has no immutable arrays, and storage costs 2,100 gas a word.
abstract contract QuestionnaireKey {
    uint256 private immutable _alphaX;
    uint256 private immutable _alphaY;
    uint256 private immutable _betaX1;
    uint256 private immutable _betaX0;
    uint256 private immutable _betaY1;
    uint256 private immutable _betaY0;
    uint256 private immutable _gammaX1;
    uint256 private immutable _gammaX0;
    uint256 private immutable _gammaY1;
    uint256 private immutable _gammaY0;
    uint256 private immutable _deltaX1;
    uint256 private immutable _deltaX0;
    uint256 private immutable _deltaY1;
    uint256 private immutable _deltaY0;
    uint256 private immutable _input0X;
    uint256 private immutable _input0Y;
    uint256 private immutable _input1X;
    uint256 private immutable _input1Y;
    uint256 private immutable _input2X;
    uint256 private immutable _input2Y;
    uint256 private immutable _input3X;
    uint256 private immutable _input3Y;
    uint256 private immutable _input4X;
    uint256 private immutable _input4Y;
    uint256 private immutable _input5X;
    uint256 private immutable _input5Y;
    uint256 private immutable _input6X;
    uint256 private immutable _input6Y;
    uint256 private immutable _input7X;
    uint256 private immutable _input7Y;
    uint256 private immutable _input8X;
    uint256 private immutable _input8Y;
    uint256 private immutable _input9X;
    uint256 private immutable _input9Y;
    uint256 private immutable _input10X;
    uint256 private immutable _input10Y;
    uint256 private immutable _input11X;
    uint256 private immutable _input11Y;
    uint256 private immutable _input12X;
    uint256 private immutable _input12Y;
    uint256 private immutable _input13X;
    uint256 private immutable _input13Y;
    uint256 private immutable _input14X;
    uint256 private immutable _input14Y;
    uint256 private immutable _input15X;
    uint256 private immutable _input15Y;
    uint256 private immutable _input16X;
    uint256 private immutable _input16Y;
    uint256 private immutable _input17X;
    uint256 private immutable _input17Y;
    uint256 private immutable _input18X;
    uint256 private immutable _input18Y;
    uint256 private immutable _input19X;
    uint256 private immutable _input19Y;
    uint256 private immutable _input20X;
    uint256 private immutable _input20Y;

    /// @param key In the precompiles' order.
    constructor(uint256[KEY_WORDS] memory key) {
        (_alphaX, _alphaY) = (key[0], key[1]);
        (_betaX1, _betaX0) = (key[2], key[3]);
        (_betaY1, _betaY0) = (key[4], key[5]);
        (_gammaX1, _gammaX0) = (key[6], key[7]);
        (_gammaY1, _gammaY0) = (key[8], key[9]);
        (_deltaX1, _deltaX0) = (key[10], key[11]);
        (_deltaY1, _deltaY0) = (key[12], key[13]);
        (_input0X, _input0Y) = (key[14], key[15]);
        (_input1X, _input1Y) = (key[16], key[17]);
        (_input2X, _input2Y) = (key[18], key[19]);
        (_input3X, _input3Y) = (key[20], key[21]);
        (_input4X, _input4Y) = (key[22], key[23]);
        (_input5X, _input5Y) = (key[24], key[25]);
        (_input6X, _input6Y) = (key[26], key[27]);
        (_input7X, _input7Y) = (key[28], key[29]);
        (_input8X, _input8Y) = (key[30], key[31]);
        (_input9X, _input9Y) = (key[32], key[33]);
        (_input10X, _input10Y) = (key[34], key[35]);
        (_input11X, _input11Y) = (key[36], key[37]);
        (_input12X, _input12Y) = (key[38], key[39]);
        (_input13X, _input13Y) = (key[40], key[41]);
        (_input14X, _input14Y) = (key[42], key[43]);
        (_input15X, _input15Y) = (key[44], key[45]);
        (_input16X, _input16Y) = (key[46], key[47]);
        (_input17X, _input17Y) = (key[48], key[49]);
        (_input18X, _input18Y) = (key[50], key[51]);
        (_input19X, _input19Y) = (key[52], key[53]);
        (_input20X, _input20Y) = (key[54], key[55]);
    }

    /// @notice The key that this contract was made with.
    function verifyingKey() public view returns (uint256[KEY_WORDS] memory key) {
        (key[0], key[1]) = (_alphaX, _alphaY);
        (key[2], key[3]) = (_betaX1, _betaX0);
        (key[4], key[5]) = (_betaY1, _betaY0);
        (key[6], key[7]) = (_gammaX1, _gammaX0);
        (key[8], key[9]) = (_gammaY1, _gammaY0);
        (key[10], key[11]) = (_deltaX1, _deltaX0);
        (key[12], key[13]) = (_deltaY1, _deltaY0);
        (key[14], key[15]) = (_input0X, _input0Y);
        (key[16], key[17]) = (_input1X, _input1Y);
        (key[18], key[19]) = (_input2X, _input2Y);
        (key[20], key[21]) = (_input3X, _input3Y);
        (key[22], key[23]) = (_input4X, _input4Y);
        (key[24], key[25]) = (_input5X, _input5Y);
        (key[26], key[27]) = (_input6X, _input6Y);
        (key[28], key[29]) = (_input7X, _input7Y);
        (key[30], key[31]) = (_input8X, _input8Y);
        (key[32], key[33]) = (_input9X, _input9Y);
        (key[34], key[35]) = (_input10X, _input10Y);
        (key[36], key[37]) = (_input11X, _input11Y);
        (key[38], key[39]) = (_input12X, _input12Y);
        (key[40], key[41]) = (_input13X, _input13Y);
        (key[42], key[43]) = (_input14X, _input14Y);
        (key[44], key[45]) = (_input15X, _input15Y);
        (key[46], key[47]) = (_input16X, _input16Y);
        (key[48], key[49]) = (_input17X, _input17Y);
        (key[50], key[51]) = (_input18X, _input18Y);
        (key[52], key[53]) = (_input19X, _input19Y);
        (key[54], key[55]) = (_input20X, _input20Y);
    }
}
