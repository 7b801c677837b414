// SPDX-License-Identifier: GPL-3.0-only
pragma solidity ^0.8.13;

/// @title Issuers, their keys and the roots of their status lists
/// @notice Anyone may register any key, so an id says nothing about who the issuer is.
interface IIssuerRegistry {
    /// @param keyHash Poseidon hash of the signing key. Readers check it against the key.
    /// @param schemaHash Keccak hash of the schema in `IssuerRegistered`.
    /// @param statusRoot Root of the current status list; 0 before the first publication.
    /// @param publisher The account that may publish.
    /// @param publications How many publications there have been.
    /// @param issued Serials below this number have been issued.
    /// @param nominee The account that may take over as publisher, if any.
    struct Issuer {
        uint256 keyHash;
        bytes32 schemaHash;
        uint256 statusRoot;
        address publisher;
        uint32 publications;
        uint32 issued;
        address nominee;
    }

    event IssuerRegistered(
        uint256 indexed issuerId, address publisher, uint256[2] key, uint256 keyHash, bytes schema
    );
    /// @param revoked The newly revoked serials, three big-endian bytes each.
    event StatusPublished(
        uint256 indexed issuerId, uint32 number, uint256 statusRoot, uint32 issued, bytes revoked
    );
    event PublisherNominated(uint256 indexed issuerId, address nominee);
    event PublisherChanged(uint256 indexed issuerId, address publisher);

    error UnknownIssuer(uint256 issuerId);
    error NotInField(uint256 value);
    error SchemaTooLong(uint256 length);
    error NotPublisher(address sender);
    error NotNominee(address sender);
    error StalePublication(uint32 nextNumber, uint256 currentRoot);
    error InvalidIssuedCount(uint32 issued);
    error MalformedRevocations(uint256 length);

    /// @notice Registers a key and a schema, both for good. The sender becomes the publisher.
    function register(uint256[2] calldata key, uint256 keyHash, bytes calldata schema)
        external
        returns (uint256 issuerId);

    /// @notice Replaces the status root. Wallets refuse a root that the events don't give.
    /// @dev Naming its place and the root that it replaces makes a publication fail when the one
    /// before it was lost in a reorg.
    /// @param number This publication's place in the issuer's sequence, from 1.
    function publish(
        uint256 issuerId,
        uint32 number,
        uint256 previousRoot,
        uint256 statusRoot,
        uint32 issued,
        bytes calldata revoked
    ) external;

    /// @notice Offers the publisher's role to `nominee`. The zero address withdraws the offer.
    function nominatePublisher(uint256 issuerId, address nominee) external;

    /// @notice Takes the role that `nominatePublisher` offered.
    function acceptPublisher(uint256 issuerId) external;

    /// @notice Ids run from 1 to this number.
    function issuerCount() external view returns (uint256);

    function getIssuer(uint256 issuerId) external view returns (Issuer memory);
}
