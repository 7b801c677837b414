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

contract SealedVerifier {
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
    uint256 constant deltax1 = 20126508762906323049335048248411877808672566471668637006329244560368700136585;
    uint256 constant deltax2 = 17160235723017592832253801517826730874157413678724461886697294700571694480094;
    uint256 constant deltay1 = 4765642034020887741728563836262935686411630241421151745040220738027017190918;
    uint256 constant deltay2 = 13730113821728407709977724487548652289781588624178041747820594461786785089977;

    
    uint256 constant IC0x = 12031985624044424383267827488127443830610437596277721834377718807096329931865;
    uint256 constant IC0y = 11623390502890460923391241713796125752106264624660187442841168695319249733079;
    
    uint256 constant IC1x = 11793119765348272000290529573238058771147112202673359151204330090218164409680;
    uint256 constant IC1y = 14636300265337004708183070305285425287767074641526572047379905907211122392618;
    
    uint256 constant IC2x = 20273800446106846043812663326675357477764014038284891125707413207364613763158;
    uint256 constant IC2y = 358483004974377492464002612720521041779337448522632796040874888012502218279;
    
    uint256 constant IC3x = 19508061916190867663054469884179623292921312611696389663063655372172830957494;
    uint256 constant IC3y = 21547953876964475180175075915656231273830077089282940225492019816538678164997;
    
    uint256 constant IC4x = 2064603504349894202715299195480769272600681154511109066623921748147550071662;
    uint256 constant IC4y = 15212563886622620327873657676584395755066201509415329110697093490200835422208;
    
    uint256 constant IC5x = 5316152255197742426746935220244428569638511514845474767460480442360967298577;
    uint256 constant IC5y = 14995835095598166475103829180968096177406767867186468611957125128607261138270;
    
    uint256 constant IC6x = 16312373298980221801588917893582392262205452311050778301160267876767857727248;
    uint256 constant IC6y = 971605713677218418959736273606133055135971934628163692857402332834793125706;
    
    uint256 constant IC7x = 5522813775871061663154666816997155384034645795233111674409331549078978334877;
    uint256 constant IC7y = 9614802905582957201938935135435100297074449460756988433615892505332219015630;
    
    uint256 constant IC8x = 7201039934754796344809286761394684991733226060399178704079115980699431149090;
    uint256 constant IC8y = 8297950016143591289587435980925112874084296767924239905527799290228870037417;
    
    uint256 constant IC9x = 20826984642064602516920919172699929059729894360158363225575908512510642668501;
    uint256 constant IC9y = 188468318473131074820611739972896027348708316043016197246646701035114058934;
    
    uint256 constant IC10x = 2322426011539135876914226559786316614297208048219395854895549587364388733888;
    uint256 constant IC10y = 4836073706205098801550829232462841044986456168030911944861300695100451990402;
    
    uint256 constant IC11x = 21063991773046526858303770465316780939461283490512762173278495463773957579308;
    uint256 constant IC11y = 8349623858039407171290438334139296007417468803085111393831654104039371898930;
    
    uint256 constant IC12x = 1046014170555245877762758625371495926057899434535533221279590095688220207775;
    uint256 constant IC12y = 16931135006370878178089559812514551257794875530428030200886672516182390019302;
    
    uint256 constant IC13x = 10754861736069099563981747832030947932762120268696155905784093489607517852726;
    uint256 constant IC13y = 879547152382835380003353573858955354709602607557962881563108624407286505321;
    
    uint256 constant IC14x = 13443692370047017601362335667074021744042890988573814922928001232466939773243;
    uint256 constant IC14y = 2256819420787111288516282633160168153552647578202232349717055522990430242627;
    
    uint256 constant IC15x = 18353252076591575012602751570308902347064613930700351830392710067631352497150;
    uint256 constant IC15y = 3664509298728713161457377477369185715465421248489220930283807655638832117254;
    
    uint256 constant IC16x = 13938897937417918985830643005568675599224535427287004598666334547286183756908;
    uint256 constant IC16y = 8150551145236848696094383282258093915152931282000043206266136311847736401399;
    
    uint256 constant IC17x = 573009774263852162255060926825796109236350434776764237599704825317941808240;
    uint256 constant IC17y = 7734034624416165197269472116077177303844073823181348155006330482168881328965;
    
    uint256 constant IC18x = 5252070807013137084671092224503048875658749794304293014767581581522385962121;
    uint256 constant IC18y = 9907736050600238928297541437294843639226970769606083484669759802148377031581;
    
    uint256 constant IC19x = 4811232033624176073375988429737987080906686213317952676162654961290833650071;
    uint256 constant IC19y = 14907904183071925117864558999986187347867944756046894912826174015349277971221;
    
    uint256 constant IC20x = 8489442902226630841800222717627061406911181782327640516103601383662675163767;
    uint256 constant IC20y = 11109184769015398924025167438460370006128557396093869171497689155594164966688;
    
    uint256 constant IC21x = 9527163264529379600088143307946860495962209126185039728254780233326653950957;
    uint256 constant IC21y = 21601122554510137782317512060299979694839798771226719385712187979696187870785;
    
    uint256 constant IC22x = 14960517768159553444847566439716892931847132097241857740919066088964291816280;
    uint256 constant IC22y = 6288898261768565573219203385445404908825813709452420246051346754925391846840;
    
    uint256 constant IC23x = 12472006201785459771291057694888433530949965196909270203632404819962324747731;
    uint256 constant IC23y = 15519196450617570226389752931355269373090290406566217735701251481552186348156;
    
    uint256 constant IC24x = 1262125514993385351999894732107691084753685588855825097508247048545210572917;
    uint256 constant IC24y = 20751150403784663665644413194687578429736936369622248980280241122604709639494;
    
    uint256 constant IC25x = 7022497792701639612578215544081070155724711117214954978194791958489455975469;
    uint256 constant IC25y = 8213631997720249472598524742019949276575635028240230177383807944537766355737;
    
    uint256 constant IC26x = 10184161820889985871554546075412255201168878858242211432402145454948196589708;
    uint256 constant IC26y = 17923404615878943498221745999390882331333904931322053373872300560329733901620;
    
    uint256 constant IC27x = 7513879317790840570347787861054506946510614972945373317961167799341586060670;
    uint256 constant IC27y = 17910707653381614471123324425350976003214278776645019011673702232743217267788;
    
    uint256 constant IC28x = 18529743095803853855196655614283684716052846193973544932501743821719443883873;
    uint256 constant IC28y = 76574001893441692882210399535388183540325158644968148806337309167930585523;
    
    uint256 constant IC29x = 2311028168374039656745250955888689704264069742154787168067617940680344378477;
    uint256 constant IC29y = 14887645450120549476105363985717274348682565354370825458420057971893939411738;
    
    uint256 constant IC30x = 21330436706202352788371599171713362933941435058132053867890041334577219979124;
    uint256 constant IC30y = 522493295971937960756830380143600338036290269292113959336533052782690069950;
    
    uint256 constant IC31x = 12139504134233905004835335238143996500533033051601252379016495717132901076686;
    uint256 constant IC31y = 8635268657283455608979131567904018955195739893925118919733008976371270944176;
    
    uint256 constant IC32x = 8114312692529514946830984427813332250903431619419308006008618735149380169248;
    uint256 constant IC32y = 20728563191468369515691503170885297152943718723045684048230993825610789132208;
    
    uint256 constant IC33x = 21580075266361612089837128613792234666979016369173535042562621929287031948348;
    uint256 constant IC33y = 15024387278889598684303218174162515273404131258713563510026530208613909979372;
    
    uint256 constant IC34x = 20988093935315102871992938298436217898433152155845528481670180529550313266888;
    uint256 constant IC34y = 21093645016771569273247755487124775189965294366648570887432503928778674225230;
    
    uint256 constant IC35x = 1741105907572729975384803546759438898633971982278468897530805601000861831908;
    uint256 constant IC35y = 8900033043059451776006936055067721949083169679820365640025852712223488996467;
    
    uint256 constant IC36x = 13035931307007503239648398615925099036192888001396787700218375927155450732709;
    uint256 constant IC36y = 2755972169372285173973941173121521216873899539490516875036987750413323330565;
    
    uint256 constant IC37x = 8453245259212350994280646808828434545397101646368880650095003371819126659309;
    uint256 constant IC37y = 18392837015152724789413588506934730974659350026156052829059317583761819458876;
    
    uint256 constant IC38x = 12193293872365896034687140925520111344762809345618599943762732447293622163348;
    uint256 constant IC38y = 9389032964617285658569415828676657964518630247096954423850597477566723809238;
    
    uint256 constant IC39x = 5499455102113140572421801839033865898429929455110331973908061478567291283526;
    uint256 constant IC39y = 12902843639944277483778031783709576345367034043992573062058064637570687742350;
    
    uint256 constant IC40x = 19791016959831221263313220102741000143921241632163313803088239848500919351267;
    uint256 constant IC40y = 2197550877356901316713190979570222484562371321477215497817835382236261149000;
    
    uint256 constant IC41x = 18821291734552010909512244752453852985257333051118648013195614281792627951923;
    uint256 constant IC41y = 10082846492685081133874327673280416392466736919733625762516336942551090314699;
    
    uint256 constant IC42x = 4310931898515677302780350621735052111615320066058827370278892647206654515935;
    uint256 constant IC42y = 4554175050846990379614464326516282022510215622400326756646809762557999179060;
    
    uint256 constant IC43x = 16901038738992164723147465362243975727459618587445455875817079999614074971244;
    uint256 constant IC43y = 17214277129688746097136163710461575073967125711970477590032369401418652774091;
    
    uint256 constant IC44x = 1018437885530831310320476213230374841395567301259313272046070523994002506898;
    uint256 constant IC44y = 5714172856959457277469476872137888011304567132950494457808840187724921038537;
    
    uint256 constant IC45x = 16752025179377291726087525700637630969472739338824625463373914862425732905221;
    uint256 constant IC45y = 17559637469331266033098378100130606535539415069416062159494258496346941624601;
    
    uint256 constant IC46x = 8217160688727825689782524269917158311704055663731321085211767973642926916832;
    uint256 constant IC46y = 2067327718561748756392642561134883060168014442033896663623546167728126891104;
    
    uint256 constant IC47x = 3770707170073969265627206152788659864388250354683710645090366105256642031831;
    uint256 constant IC47y = 5923611447176498489446855821434554437343281682183537000871163596241173923079;
    
    uint256 constant IC48x = 5341997441084804743119964617179714686311467948067153826120268303177458579286;
    uint256 constant IC48y = 9907157983241627744017892297984838777744316493550015167046066554648787946154;
    
    uint256 constant IC49x = 16597140482256835359557670745267680773958614993470226465636597997872887127083;
    uint256 constant IC49y = 11343890753042173694404763152580199177364409274973558420519415892138283735953;
    
    uint256 constant IC50x = 18073460528885097031444839061061078732231140389919216289090446027405442577368;
    uint256 constant IC50y = 2138815321643719965721108508179141707300826418975470613675875091583014825728;
    
    uint256 constant IC51x = 8046686527555961183449486293794264093831977721744266128602405538454301556627;
    uint256 constant IC51y = 2330063695174048369998357523328694999619501455278553451211123248457685212390;
    
 
    // Memory data
    uint16 constant pVk = 0;
    uint16 constant pPairing = 128;

    uint16 constant pLastMem = 896;

    function verifyProof(uint[2] calldata _pA, uint[2][2] calldata _pB, uint[2] calldata _pC, uint[51] calldata _pubSignals) public view returns (bool) {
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
                
                g1_mulAccC(_pVk, IC21x, IC21y, calldataload(add(pubSignals, 640)))
                
                g1_mulAccC(_pVk, IC22x, IC22y, calldataload(add(pubSignals, 672)))
                
                g1_mulAccC(_pVk, IC23x, IC23y, calldataload(add(pubSignals, 704)))
                
                g1_mulAccC(_pVk, IC24x, IC24y, calldataload(add(pubSignals, 736)))
                
                g1_mulAccC(_pVk, IC25x, IC25y, calldataload(add(pubSignals, 768)))
                
                g1_mulAccC(_pVk, IC26x, IC26y, calldataload(add(pubSignals, 800)))
                
                g1_mulAccC(_pVk, IC27x, IC27y, calldataload(add(pubSignals, 832)))
                
                g1_mulAccC(_pVk, IC28x, IC28y, calldataload(add(pubSignals, 864)))
                
                g1_mulAccC(_pVk, IC29x, IC29y, calldataload(add(pubSignals, 896)))
                
                g1_mulAccC(_pVk, IC30x, IC30y, calldataload(add(pubSignals, 928)))
                
                g1_mulAccC(_pVk, IC31x, IC31y, calldataload(add(pubSignals, 960)))
                
                g1_mulAccC(_pVk, IC32x, IC32y, calldataload(add(pubSignals, 992)))
                
                g1_mulAccC(_pVk, IC33x, IC33y, calldataload(add(pubSignals, 1024)))
                
                g1_mulAccC(_pVk, IC34x, IC34y, calldataload(add(pubSignals, 1056)))
                
                g1_mulAccC(_pVk, IC35x, IC35y, calldataload(add(pubSignals, 1088)))
                
                g1_mulAccC(_pVk, IC36x, IC36y, calldataload(add(pubSignals, 1120)))
                
                g1_mulAccC(_pVk, IC37x, IC37y, calldataload(add(pubSignals, 1152)))
                
                g1_mulAccC(_pVk, IC38x, IC38y, calldataload(add(pubSignals, 1184)))
                
                g1_mulAccC(_pVk, IC39x, IC39y, calldataload(add(pubSignals, 1216)))
                
                g1_mulAccC(_pVk, IC40x, IC40y, calldataload(add(pubSignals, 1248)))
                
                g1_mulAccC(_pVk, IC41x, IC41y, calldataload(add(pubSignals, 1280)))
                
                g1_mulAccC(_pVk, IC42x, IC42y, calldataload(add(pubSignals, 1312)))
                
                g1_mulAccC(_pVk, IC43x, IC43y, calldataload(add(pubSignals, 1344)))
                
                g1_mulAccC(_pVk, IC44x, IC44y, calldataload(add(pubSignals, 1376)))
                
                g1_mulAccC(_pVk, IC45x, IC45y, calldataload(add(pubSignals, 1408)))
                
                g1_mulAccC(_pVk, IC46x, IC46y, calldataload(add(pubSignals, 1440)))
                
                g1_mulAccC(_pVk, IC47x, IC47y, calldataload(add(pubSignals, 1472)))
                
                g1_mulAccC(_pVk, IC48x, IC48y, calldataload(add(pubSignals, 1504)))
                
                g1_mulAccC(_pVk, IC49x, IC49y, calldataload(add(pubSignals, 1536)))
                
                g1_mulAccC(_pVk, IC50x, IC50y, calldataload(add(pubSignals, 1568)))
                
                g1_mulAccC(_pVk, IC51x, IC51y, calldataload(add(pubSignals, 1600)))
                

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
            
            checkField(calldataload(add(_pubSignals, 640)))
            
            checkField(calldataload(add(_pubSignals, 672)))
            
            checkField(calldataload(add(_pubSignals, 704)))
            
            checkField(calldataload(add(_pubSignals, 736)))
            
            checkField(calldataload(add(_pubSignals, 768)))
            
            checkField(calldataload(add(_pubSignals, 800)))
            
            checkField(calldataload(add(_pubSignals, 832)))
            
            checkField(calldataload(add(_pubSignals, 864)))
            
            checkField(calldataload(add(_pubSignals, 896)))
            
            checkField(calldataload(add(_pubSignals, 928)))
            
            checkField(calldataload(add(_pubSignals, 960)))
            
            checkField(calldataload(add(_pubSignals, 992)))
            
            checkField(calldataload(add(_pubSignals, 1024)))
            
            checkField(calldataload(add(_pubSignals, 1056)))
            
            checkField(calldataload(add(_pubSignals, 1088)))
            
            checkField(calldataload(add(_pubSignals, 1120)))
            
            checkField(calldataload(add(_pubSignals, 1152)))
            
            checkField(calldataload(add(_pubSignals, 1184)))
            
            checkField(calldataload(add(_pubSignals, 1216)))
            
            checkField(calldataload(add(_pubSignals, 1248)))
            
            checkField(calldataload(add(_pubSignals, 1280)))
            
            checkField(calldataload(add(_pubSignals, 1312)))
            
            checkField(calldataload(add(_pubSignals, 1344)))
            
            checkField(calldataload(add(_pubSignals, 1376)))
            
            checkField(calldataload(add(_pubSignals, 1408)))
            
            checkField(calldataload(add(_pubSignals, 1440)))
            
            checkField(calldataload(add(_pubSignals, 1472)))
            
            checkField(calldataload(add(_pubSignals, 1504)))
            
            checkField(calldataload(add(_pubSignals, 1536)))
            
            checkField(calldataload(add(_pubSignals, 1568)))
            
            checkField(calldataload(add(_pubSignals, 1600)))
            

            // Validate all evaluations
            let isValid := checkPairing(_pA, _pB, _pC, _pubSignals, pMem)

            mstore(0, isValid)
             return(0, 0x20)
         }
     }
 }
