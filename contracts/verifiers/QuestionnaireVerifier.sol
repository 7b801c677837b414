// SPDX-License-Identifier: GPL-3.0
/*
    Copyright 2021 0KIMS association.

    This file is generated with [snarkJS](https://github.com/iden3/snarkjs).

    snarkJS is a free software: you can redistribute it and/or modify it
    under the terms of the GNU General Public License as published by
    the Free Software Foundation, either version 3 of the License, or
    (at your option) any later version.

    snarkJS is distributed in the hope that it will be useful, but WITHOUT
    ANY WARRANTY; without even the implied warranty of MERCHANTABILITY
    or FITNESS FOR A PARTICULAR PURPOSE. See the GNU General Public
    License for more details.

    You should have received a copy of the GNU General Public License
    along with snarkJS. If not, see <https://www.gnu.org/licenses/>.
*/

pragma solidity >=0.7.0 <0.9.0;

contract QuestionnaireVerifier {
    // Scalar field size
    uint256 constant r    = 21888242871839275222246405745257275088548364400416034343698204186575808495617;
    // Base field size
    uint256 constant q   = 21888242871839275222246405745257275088696311157297823662689037894645226208583;

    // Verification Key data
    uint256 constant alphax  = 4484005949165860176205659975296926513739143404590576822812305111102325920309;
    uint256 constant alphay  = 19907275666625481692754000045494594612052460807316023872807881949468708454835;
    uint256 constant betax1  = 14226955689468558151327932471639705467528864068533843565104894777321037622973;
    uint256 constant betax2  = 4733523375088660696602129703115297867733153401641031775797631038457790891803;
    uint256 constant betay1  = 5202631547891363781108444182034565280660635418728408078152720096120086293234;
    uint256 constant betay2  = 14494673776675591655128844338418855005765287497806710825854008895203888319206;
    uint256 constant gammax1 = 11559732032986387107991004021392285783925812861821192530917403151452391805634;
    uint256 constant gammax2 = 10857046999023057135944570762232829481370756359578518086990519993285655852781;
    uint256 constant gammay1 = 4082367875863433681332203403145435568316851327593401208105741076214120093531;
    uint256 constant gammay2 = 8495653923123431417604973247489272438418190587263600148770280649306958101930;
    uint256 constant deltax1 = 13387722054625576735985142515883637945393220685277498393037320862899174577995;
    uint256 constant deltax2 = 21711820306984996069292511549245615979694205274941593156481934974549383691244;
    uint256 constant deltay1 = 12861292040076559599293460092920723360688272463128562263287811959220027725164;
    uint256 constant deltay2 = 6314292609112588580768618464125038423135664159942724920901926734935871108699;

    
    uint256 constant IC0x = 19322834382387515818374267013792079148144121446943293559513609519403755644731;
    uint256 constant IC0y = 2534660641203862534982453256089461389179068146034791792328681106523421387034;
    
    uint256 constant IC1x = 3077884342228297019714505746355666327040585776831661940419614415900447611743;
    uint256 constant IC1y = 18723805264976923609157943428372033041022939450803106429927397594307589421531;
    
    uint256 constant IC2x = 6275771640244658470188779799160610039679345189283144340343021755767911477710;
    uint256 constant IC2y = 10988438828298790744472495256613726012356767274683275939135568067865912326143;
    
    uint256 constant IC3x = 5951314616458324396628700686090701787554202959224772795523337271654982004381;
    uint256 constant IC3y = 21108670566312589587396895091640151782228985154731879523007683070633744966685;
    
    uint256 constant IC4x = 15590427772203764768183251666680851280522489753967528916322238965854533853747;
    uint256 constant IC4y = 8987962231066728908515537239260027799895681612648500777702437180687385300198;
    
    uint256 constant IC5x = 21522036271049476579923389010770064822212435662760593693603401916704028712230;
    uint256 constant IC5y = 7215771276329500030661867750581651866559499378810509606000072728068894143304;
    
    uint256 constant IC6x = 8253146246117111405463237358800105272346471547097960634217688224143376450906;
    uint256 constant IC6y = 20219168674579434684195638189136828032424028693930400722027219250948121708184;
    
    uint256 constant IC7x = 13313572487674140818622038204843807114516292655848479628913620496074583681158;
    uint256 constant IC7y = 12121991795434153784261886191486807007112036531397382804557384654298231215639;
    
    uint256 constant IC8x = 13375453491087004089942255743647257029918375652074099483440485466062343696638;
    uint256 constant IC8y = 18069886171203561698772249806491061348738383372302639332663526591449336921507;
    
    uint256 constant IC9x = 10505907393412420806855774146590304891703637602923316141361312723312170515381;
    uint256 constant IC9y = 20457020535686138479259644887279379527531777101740533626751240501905174874963;
    
    uint256 constant IC10x = 18459169303801923382055986875301657500221614495015504203863775154796604191455;
    uint256 constant IC10y = 2151661137455228721151237184810242965282528827108066688687940246281133661136;
    
    uint256 constant IC11x = 1666090487991064231157568822085878727467840197101720957259689184399109503673;
    uint256 constant IC11y = 4979889489278833353729692556304566633457595533745289389107743992925389192022;
    
    uint256 constant IC12x = 14553190077225005780721642999214252490978169164059850374991594376034423547792;
    uint256 constant IC12y = 7289999576326495198346980159199131672286050165444984603635757794621025659559;
    
    uint256 constant IC13x = 3263363000087585159216788657263375824687702263492435675323440034011342657544;
    uint256 constant IC13y = 7428276989376273634471245739846686252760244331933021634908517299059471558948;
    
    uint256 constant IC14x = 18803682220403270040947829816532476671253310810289331172812623173685021792107;
    uint256 constant IC14y = 17094538571049266730938350176319125445008066171180787112719415949340283230886;
    
    uint256 constant IC15x = 5360536139002220673267140180284832323654293478410022543255923138632930589599;
    uint256 constant IC15y = 2486009002790682885545822003368120761325895603892731337265851581779597090135;
    
    uint256 constant IC16x = 12743518645743851816372754764105298471275666839313666680095082267401818450844;
    uint256 constant IC16y = 5650965355415690667094397896765825074299401721253181918977131368634640531411;
    
    uint256 constant IC17x = 13751991253834293308771289516283119371348874622165345341238963584970117446298;
    uint256 constant IC17y = 11920299219574488941617433243461626139003423433807517350926964704230530285182;
    
    uint256 constant IC18x = 16586911016003647789110883482778346785679318680864893544447006671526159202887;
    uint256 constant IC18y = 16160237821511732659273822961596928777060547024699447567331447362282720942360;
    
    uint256 constant IC19x = 2237490053300717513838365687117514673117855940818561120623199524793304634187;
    uint256 constant IC19y = 16063006086926737305413209950682000786501177237603984706834812815275684169342;
    
    uint256 constant IC20x = 3698095430631777246987191777323469042821518777097659247571658397495489791275;
    uint256 constant IC20y = 2775626205565980924666694382458667167034346808545677213231353712181136129236;
    
 
    // Memory data
    uint16 constant pVk = 0;
    uint16 constant pPairing = 128;

    uint16 constant pLastMem = 896;

    function verifyProof(uint[2] calldata _pA, uint[2][2] calldata _pB, uint[2] calldata _pC, uint[20] calldata _pubSignals) public view returns (bool) {
        assembly {
            function checkField(v) {
                if iszero(lt(v, r)) {
                    mstore(0, 0)
                    return(0, 0x20)
                }
            }
            
            // G1 function to multiply a G1 value(x,y) to value in an address
            function g1_mulAccC(pR, x, y, s) {
                let success
                let mIn := mload(0x40)
                mstore(mIn, x)
                mstore(add(mIn, 32), y)
                mstore(add(mIn, 64), s)

                success := staticcall(sub(gas(), 2000), 7, mIn, 96, mIn, 64)

                if iszero(success) {
                    mstore(0, 0)
                    return(0, 0x20)
                }

                mstore(add(mIn, 64), mload(pR))
                mstore(add(mIn, 96), mload(add(pR, 32)))

                success := staticcall(sub(gas(), 2000), 6, mIn, 128, pR, 64)

                if iszero(success) {
                    mstore(0, 0)
                    return(0, 0x20)
                }
            }

            function checkPairing(pA, pB, pC, pubSignals, pMem) -> isOk {
                let _pPairing := add(pMem, pPairing)
                let _pVk := add(pMem, pVk)

                mstore(_pVk, IC0x)
                mstore(add(_pVk, 32), IC0y)

                // Compute the linear combination vk_x
                
                g1_mulAccC(_pVk, IC1x, IC1y, calldataload(add(pubSignals, 0)))
                
                g1_mulAccC(_pVk, IC2x, IC2y, calldataload(add(pubSignals, 32)))
                
                g1_mulAccC(_pVk, IC3x, IC3y, calldataload(add(pubSignals, 64)))
                
                g1_mulAccC(_pVk, IC4x, IC4y, calldataload(add(pubSignals, 96)))
                
                g1_mulAccC(_pVk, IC5x, IC5y, calldataload(add(pubSignals, 128)))
                
                g1_mulAccC(_pVk, IC6x, IC6y, calldataload(add(pubSignals, 160)))
                
                g1_mulAccC(_pVk, IC7x, IC7y, calldataload(add(pubSignals, 192)))
                
                g1_mulAccC(_pVk, IC8x, IC8y, calldataload(add(pubSignals, 224)))
                
                g1_mulAccC(_pVk, IC9x, IC9y, calldataload(add(pubSignals, 256)))
                
                g1_mulAccC(_pVk, IC10x, IC10y, calldataload(add(pubSignals, 288)))
                
                g1_mulAccC(_pVk, IC11x, IC11y, calldataload(add(pubSignals, 320)))
                
                g1_mulAccC(_pVk, IC12x, IC12y, calldataload(add(pubSignals, 352)))
                
                g1_mulAccC(_pVk, IC13x, IC13y, calldataload(add(pubSignals, 384)))
                
                g1_mulAccC(_pVk, IC14x, IC14y, calldataload(add(pubSignals, 416)))
                
                g1_mulAccC(_pVk, IC15x, IC15y, calldataload(add(pubSignals, 448)))
                
                g1_mulAccC(_pVk, IC16x, IC16y, calldataload(add(pubSignals, 480)))
                
                g1_mulAccC(_pVk, IC17x, IC17y, calldataload(add(pubSignals, 512)))
                
                g1_mulAccC(_pVk, IC18x, IC18y, calldataload(add(pubSignals, 544)))
                
                g1_mulAccC(_pVk, IC19x, IC19y, calldataload(add(pubSignals, 576)))
                
                g1_mulAccC(_pVk, IC20x, IC20y, calldataload(add(pubSignals, 608)))
                

                // -A
                mstore(_pPairing, calldataload(pA))
                mstore(add(_pPairing, 32), mod(sub(q, calldataload(add(pA, 32))), q))

                // B
                mstore(add(_pPairing, 64), calldataload(pB))
                mstore(add(_pPairing, 96), calldataload(add(pB, 32)))
                mstore(add(_pPairing, 128), calldataload(add(pB, 64)))
                mstore(add(_pPairing, 160), calldataload(add(pB, 96)))

                // alpha1
                mstore(add(_pPairing, 192), alphax)
                mstore(add(_pPairing, 224), alphay)

                // beta2
                mstore(add(_pPairing, 256), betax1)
                mstore(add(_pPairing, 288), betax2)
                mstore(add(_pPairing, 320), betay1)
                mstore(add(_pPairing, 352), betay2)

                // vk_x
                mstore(add(_pPairing, 384), mload(add(pMem, pVk)))
                mstore(add(_pPairing, 416), mload(add(pMem, add(pVk, 32))))


                // gamma2
                mstore(add(_pPairing, 448), gammax1)
                mstore(add(_pPairing, 480), gammax2)
                mstore(add(_pPairing, 512), gammay1)
                mstore(add(_pPairing, 544), gammay2)

                // C
                mstore(add(_pPairing, 576), calldataload(pC))
                mstore(add(_pPairing, 608), calldataload(add(pC, 32)))

                // delta2
                mstore(add(_pPairing, 640), deltax1)
                mstore(add(_pPairing, 672), deltax2)
                mstore(add(_pPairing, 704), deltay1)
                mstore(add(_pPairing, 736), deltay2)


                let success := staticcall(sub(gas(), 2000), 8, _pPairing, 768, _pPairing, 0x20)

                isOk := and(success, mload(_pPairing))
            }

            let pMem := mload(0x40)
            mstore(0x40, add(pMem, pLastMem))

            // Validate that all evaluations ∈ F
            
            checkField(calldataload(add(_pubSignals, 0)))
            
            checkField(calldataload(add(_pubSignals, 32)))
            
            checkField(calldataload(add(_pubSignals, 64)))
            
            checkField(calldataload(add(_pubSignals, 96)))
            
            checkField(calldataload(add(_pubSignals, 128)))
            
            checkField(calldataload(add(_pubSignals, 160)))
            
            checkField(calldataload(add(_pubSignals, 192)))
            
            checkField(calldataload(add(_pubSignals, 224)))
            
            checkField(calldataload(add(_pubSignals, 256)))
            
            checkField(calldataload(add(_pubSignals, 288)))
            
            checkField(calldataload(add(_pubSignals, 320)))
            
            checkField(calldataload(add(_pubSignals, 352)))
            
            checkField(calldataload(add(_pubSignals, 384)))
            
            checkField(calldataload(add(_pubSignals, 416)))
            
            checkField(calldataload(add(_pubSignals, 448)))
            
            checkField(calldataload(add(_pubSignals, 480)))
            
            checkField(calldataload(add(_pubSignals, 512)))
            
            checkField(calldataload(add(_pubSignals, 544)))
            
            checkField(calldataload(add(_pubSignals, 576)))
            
            checkField(calldataload(add(_pubSignals, 608)))
            

            // Validate all evaluations
            let isValid := checkPairing(_pA, _pB, _pC, _pubSignals, pMem)

            mstore(0, isValid)
             return(0, 0x20)
         }
     }
 }
