"""Sealed surveys for tests: trustees whose keys are at hand, and responses with or without proofs."""

import secrets
from collections import defaultdict

import vdp_chain as vdp
from tests.support.world import World, survey_file
from tools.sealed_bulk import flood, unproved_response
from vdp_chain.chain.sealed_surveys import ended_survey
from vdp_chain.crypto import eddsa
from vdp_chain.protocol.encoding.sealed_codec import CODEC_3
from vdp_chain.protocol.sealing.card import Card
from vdp_chain.protocol.sealing.signatures import address_of
from vdp_chain.protocol.sealing.summing import KeyHolder, merged


class BareTrustee:
    """A trustee with no home, no checks and no memory, so that a test can make it do anything."""

    def __init__(self, name, url=None):
        self.signing_key = secrets.token_bytes(32)
        self.card = Card(name=name, url=url, address=address_of(self.signing_key))
        #: By their public keys.
        self.keys = {}

    def accept(self, proposal):
        key = eddsa.SigningKey(secrets.token_bytes(32))
        self.keys[key.public_key] = key
        place = proposal.trustees().index(self.card.trustee)
        return proposal.accepted_by(place, self.signing_key, key)

    def holder(self, inputs):
        place = next(place for place, key in enumerate(inputs.trustee_keys) if key in self.keys)
        return KeyHolder(inputs, place, self.keys[inputs.trustee_keys[place]].scalar)

    def cells(self, inputs, responses):
        """`responses` has each one's nullifier and sealed parts."""
        holder, by_labels = self.holder(inputs), defaultdict(list)
        for nullifier, parts in responses:
            labels, cell = holder.read(nullifier, parts)
            by_labels[labels].append(cell)
        return {labels: merged(cells) for labels, cells in by_labels.items()}

    def share(self, chain, survey):
        """It checks no proof, so it also serves for responses that have none."""
        ended = ended_survey(chain, survey)
        inputs = ended.survey.opening.inputs
        cells = self.cells(inputs, sealed_responses(chain, survey, inputs))
        return self.holder(inputs).share(ended, cells, self.signing_key)


def sealed_responses(chain, survey, inputs):
    sizes = CODEC_3.sizes(inputs)
    for event, _ in chain.surveys.accepted(survey):
        parts = [part for _, part in CODEC_3.read_parts(event.parts, sizes)]
        yield int.from_bytes(event.nullifier), parts


def sealed_file(**changes):
    """The example survey's first two questions and a self-reported one, sealed, by party."""
    own = {"id": "happy", "text": "Are you happy?", "type": "yes-no"}
    keys = {
        "questions": [*survey_file().questions[:2], own],
        "sealed": {"min_group": 5, "by": [{"attribute": "party"}]},
    }
    return survey_file(**keys | changes)


class SealedWorld(World):
    """A world whose deployment is for sealed surveys, with two trustees."""

    def __init__(self, url, folder, prover, deployment=None, **options):
        node = vdp.Node(url)
        deployment = deployment or vdp.deploy(node, vdp.development_account(node), sealed=True)
        super().__init__(url, folder, prover, deployment=deployment, **options)
        self.trustees = [BareTrustee("Staff union"), BareTrustee("Research office")]

    def sealed_draft(self, file):
        cards = [each.card for each in self.trustees]
        proposal = self.surveyor.propose(file, self.issuer.id, cards)
        acceptances = [each.accept(proposal) for each in self.trustees]
        return self.surveyor.draft(file, self.issuer.id, acceptances=acceptances)

    def open_survey(self, file=None, **changes):
        return self.surveyor.open(self.sealed_draft(file or sealed_file(**changes))).survey

    def fill(self, survey, people):
        """Add responses with no proofs. `people` has each one's codes, and noisy answers by slot."""
        read = self.chain.survey(survey).survey
        flood(self.chain, self.account, survey, (unproved_response(read, *each) for each in people))

    def shares(self, survey):
        return [each.share(self.chain, survey) for each in self.trustees]
