// SPDX-License-Identifier: GPL-3.0-only
pragma solidity 0.8.39;

import {IIssuerRegistry} from "./interfaces/IIssuerRegistry.sol";
import {Field} from "./libraries/Field.sol";

/// @notice See IIssuerRegistry. It has no owner and no upgrade path.
contract IssuerRegistry is IIssuerRegistry {
    uint256 private constant MAX_SCHEMA_BYTES = 32 * 1024;
    uint256 private constant MAX_SERIALS = 2 ** 23;
    uint256 private constant SERIAL_BYTES = 3;

    uint256 private _issuerCount;
    mapping(uint256 issuerId => Issuer) private _issuers;

    /// @inheritdoc IIssuerRegistry
    function register(uint256[2] calldata key, uint256 keyHash, bytes calldata schema)
        external
        returns (uint256 issuerId)
    {
        if (keyHash >= Field.SCALAR_ORDER) revert NotInField(keyHash);
        if (schema.length > MAX_SCHEMA_BYTES) revert SchemaTooLong(schema.length);

        issuerId = ++_issuerCount;
        Issuer storage issuer = _issuers[issuerId];
        issuer.keyHash = keyHash;
        issuer.schemaHash = keccak256(schema);
        issuer.publisher = msg.sender;
        emit IssuerRegistered(issuerId, msg.sender, key, keyHash, schema);
    }

    /// @inheritdoc IIssuerRegistry
    function publish(
        uint256 issuerId,
        uint32 number,
        uint256 previousRoot,
        uint256 statusRoot,
        uint32 issued,
        bytes calldata revoked
    ) external {
        Issuer storage issuer = _existing(issuerId);
        if (msg.sender != issuer.publisher) revert NotPublisher(msg.sender);
        if (number != issuer.publications + 1 || previousRoot != issuer.statusRoot) {
            revert StalePublication(issuer.publications + 1, issuer.statusRoot);
        }
        if (statusRoot >= Field.SCALAR_ORDER) revert NotInField(statusRoot);
        if (issued < issuer.issued || issued > MAX_SERIALS) revert InvalidIssuedCount(issued);
        if (revoked.length % SERIAL_BYTES != 0) revert MalformedRevocations(revoked.length);

        issuer.statusRoot = statusRoot;
        issuer.publications = number;
        issuer.issued = issued;
        emit StatusPublished(issuerId, number, statusRoot, issued, revoked);
    }

    /// @inheritdoc IIssuerRegistry
    function nominatePublisher(uint256 issuerId, address nominee) external {
        Issuer storage issuer = _existing(issuerId);
        if (msg.sender != issuer.publisher) revert NotPublisher(msg.sender);

        issuer.nominee = nominee;
        emit PublisherNominated(issuerId, nominee);
    }

    /// @inheritdoc IIssuerRegistry
    function acceptPublisher(uint256 issuerId) external {
        Issuer storage issuer = _existing(issuerId);
        if (msg.sender != issuer.nominee) revert NotNominee(msg.sender);

        issuer.publisher = msg.sender;
        issuer.nominee = address(0);
        emit PublisherChanged(issuerId, msg.sender);
    }

    /// @inheritdoc IIssuerRegistry
    function issuerCount() external view returns (uint256) {
        return _issuerCount;
    }

    /// @inheritdoc IIssuerRegistry
    function getIssuer(uint256 issuerId) external view returns (Issuer memory) {
        return _existing(issuerId);
    }

    function _existing(uint256 issuerId) private view returns (Issuer storage) {
        if (issuerId == 0 || issuerId > _issuerCount) revert UnknownIssuer(issuerId);
        return _issuers[issuerId];
    }
}
