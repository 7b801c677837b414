// SPDX-License-Identifier: GPL-3.0-only
pragma solidity ^0.8.13;

/// @dev All that the circuit needs to know of a question. 0 is an unused slot.
///
///   bits 0-4    window, laplace, range, missing bucket, same answer
///   bits 5-8    attribute
///   bits 9-16   buckets
///   bits 17-48  lower
///   bits 49-80  step
///   bits 81-248 seven parameters of 24 bits
type Question is uint256;

/// @dev The window mechanism's parameters for one self-reported answer. 0 is an unused slot.
///
///   bits 0-23   threshold
///   bits 24-30  last: the number of values, less one
///   bits 31-37  spread: the window's width, less one
///   bit 38      whether it depends on the last independent slot, a yes/no for "stated"
type Slot is uint256;

/// @dev Six slots, the first in the lowest bits.
type SlotWord is uint256;

/// @dev How a sealed survey reads one signed attribute. 0 is an unused word.
///
///   bit 0       it is a question: word i's bucket is the value of the first part's slot i
///   bit 1       it is a group: its bucket is a label, which both trustees see with no noise
///   bits 2, 3   range, missing bucket
///   bits 4-7    attribute
///   bits 8-15   buckets
///   bits 16-47  lower
///   bits 48-79  step
type SignedWord is uint256;
