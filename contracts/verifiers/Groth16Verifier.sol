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

contract Groth16Verifier {
    // Scalar field size
    uint256 constant r    = 21888242871839275222246405745257275088548364400416034343698204186575808495617;
    // Base field size
    uint256 constant q   = 21888242871839275222246405745257275088696311157297823662689037894645226208583;

    // Verification Key data
    uint256 constant alphax  = 12300866632771554263749241478692048924545479465922520582858378023320530377514;
    uint256 constant alphay  = 4901007168082055640543827981110306767286947473252001739007250325721123521343;
    uint256 constant betax1  = 6386358755885846857665806899527924600266738916408322320241673784198669926804;
    uint256 constant betax2  = 8210002618298505991640939562047973816252967694779957854812217706030758406033;
    uint256 constant betay1  = 19417956723113515693843900506485627952934933186115416323853175625830189710542;
    uint256 constant betay2  = 20807693324363657880443626591536658208022119493916789880685849354565965371565;
    uint256 constant gammax1 = 11559732032986387107991004021392285783925812861821192530917403151452391805634;
    uint256 constant gammax2 = 10857046999023057135944570762232829481370756359578518086990519993285655852781;
    uint256 constant gammay1 = 4082367875863433681332203403145435568316851327593401208105741076214120093531;
    uint256 constant gammay2 = 8495653923123431417604973247489272438418190587263600148770280649306958101930;
    uint256 constant deltax1 = 4527482043214521805297976244544489087119984028225960165804541919022689225184;
    uint256 constant deltax2 = 4798898979478289986922741478189596385074709009911473629742316176575756492559;
    uint256 constant deltay1 = 7623228227831158426631498298543673612751675682123284214958125717792490918281;
    uint256 constant deltay2 = 3145442748118754806534927291325639685668051015547995859486157936335617911968;

    
    uint256 constant IC0x = 8344527586109795285174418419327644082220853172941355166235821298829458315336;
    uint256 constant IC0y = 3492205554495324412323274071031303283312004447137645192398782468527820367813;
    
    uint256 constant IC1x = 19433511521101920324826154831604294465088661340861678511674577490446928010954;
    uint256 constant IC1y = 5540826954328377286520986106493609694126882387892774723189746513953718941172;
    
    uint256 constant IC2x = 5777511547672987859505580807532243873759402650054170407715058915901209483633;
    uint256 constant IC2y = 6772750361712153493384833910066834676332279569699871520701076236591542930740;
    
    uint256 constant IC3x = 19282472811315006420343723191876319033199230240215068459623766357560460805285;
    uint256 constant IC3y = 4064985316645556481470957559032321934375376678613154602239066180157130185903;
    
    uint256 constant IC4x = 18458350980343940749378362397288711287972454085242097735034822884708088185257;
    uint256 constant IC4y = 8516788283411940356341009567893561908436017335629764443473875743796568320633;
    
    uint256 constant IC5x = 13354318327133728274292236427530364832475976456659869133830509560985039927629;
    uint256 constant IC5y = 2723594905150430930954595565575589332855915210419938245697523728460499335518;
    
    uint256 constant IC6x = 3235359242206202607366251809988213535282408752023388591881249224255462143838;
    uint256 constant IC6y = 19913377328010185169816789410734361326385105150413368955870463124684239864790;
    
    uint256 constant IC7x = 16017923361617305470512865248054885662565100511006414537034737512608743189322;
    uint256 constant IC7y = 2090499133545261879574613896827584070968515358275654166819183622291554327997;
    
    uint256 constant IC8x = 10993554432259257772061042947253350123191888022413159925112898635042367349832;
    uint256 constant IC8y = 16643530927534888002243773510193260424853103324458592963661913465554142086715;
    
    uint256 constant IC9x = 2021558932516046762827164066966209081278110971304187709579308766629951315955;
    uint256 constant IC9y = 17099357639011359858714584138406515473533265221269263877084125593642181852125;
    
 
    // Memory data
    uint16 constant pVk = 0;
    uint16 constant pPairing = 128;

    uint16 constant pLastMem = 896;

    function verifyProof(uint[2] calldata _pA, uint[2][2] calldata _pB, uint[2] calldata _pC, uint[9] calldata _pubSignals) public view returns (bool) {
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
            

            // Validate all evaluations
            let isValid := checkPairing(_pA, _pB, _pC, _pubSignals, pMem)

            mstore(0, isValid)
             return(0, 0x20)
         }
     }
 }
