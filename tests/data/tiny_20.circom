pragma circom 2.2.0;

// A stand-in for ceremonies in tests: as many public inputs as protocol 2 has, and little else.
template Tiny() {
    signal input known[20];
    signal input root;

    signal square <== root * root;
    known[0] === square * root;
}

component main {public [known]} = Tiny();
