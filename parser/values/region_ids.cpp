#include "parser/values/region_ids.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "parser/values/cursor.hpp"

namespace redoflow {
namespace {

// The ids are those that Oracle's JDBC driver, ojdbc11 23.9, reports. A number is the id of the next name,
// and each further name has the next id. A word that ends in / is the area of the names after it.
constexpr std::string_view listed_regions = R"(
1 Etc/ GMT GMT-14 GMT-13 GMT-12 GMT-11 GMT-10 GMT-9 GMT-8 GMT-7 GMT-6 GMT-5 GMT-4 GMT-3 GMT-2 GMT-1 GMT+1
GMT+2 GMT+3 GMT+4 GMT+5 GMT+6 GMT+7 GMT+8 GMT+9 GMT+10 GMT+11 GMT+12 UTC UCT Africa/ Algiers Luanda
Porto-Novo Gaborone Ouagadougou Bujumbura Douala Bangui Ndjamena Kinshasa Lubumbashi Brazzaville Abidjan
Djibouti Cairo Malabo Asmara Addis_Ababa Libreville Banjul Accra Conakry Bissau Nairobi Maseru Monrovia
Tripoli Blantyre Bamako Antarctica/ Vostok Africa/ Nouakchott Casablanca El_Aaiun Maputo Windhoek Niamey
Lagos Kigali Sao_Tome Dakar Freetown Mogadishu Johannesburg Khartoum Mbabane Dar_es_Salaam Lome Tunis
Kampala Lusaka Harare Ceuta Antarctica/ Rothera America/ Santarem Asia/ Novokuznetsk Antarctica/ Macquarie
America/ Recife Matamoros North_Dakota/Center North_Dakota/New_Salem Bahia Kentucky/Monticello Moncton
Ojinaga Indiana/Tell_City Bahia_Banderas Santa_Isabel Argentina/San_Luis Argentina/Rio_Gallegos
Argentina/La_Rioja New_York Chicago Denver Los_Angeles Juneau Yakutat Anchorage Nome Adak Phoenix Boise
Indianapolis Indiana/Marengo Indiana/Knox Indiana/Vevay Louisville Detroit Menominee St_Johns Goose_Bay
Halifax Glace_Bay Montreal Thunder_Bay Nipigon Rainy_River Winnipeg Regina Swift_Current Edmonton Vancouver
Dawson_Creek Pangnirtung Iqaluit Rankin_Inlet Cambridge_Bay Yellowknife Inuvik Whitehorse Dawson Cancun
Mexico_City Chihuahua Hermosillo Mazatlan Tijuana Anguilla Antigua Nassau Barbados Belize Cayman Costa_Rica
Havana Dominica Santo_Domingo El_Salvador Grenada Guadeloupe Guatemala Port-au-Prince Tegucigalpa Jamaica
Martinique Montserrat Managua Panama Puerto_Rico St_Kitts St_Lucia Miquelon St_Vincent Grand_Turk Tortola
St_Thomas Buenos_Aires Argentina/Ushuaia Cordoba Jujuy Catamarca Mendoza Aruba La_Paz Noronha Belem
Fortaleza Araguaina Maceio Sao_Paulo Cuiaba Porto_Velho Boa_Vista Manaus Porto_Acre Santiago Bogota Curacao
Guayaquil Cayenne Guyana Asuncion Lima Paramaribo Port_of_Spain Montevideo Caracas Scoresbysund Godthab
Thule Indiana/Vincennes Indiana/Petersburg / EST MST HST EST5EDT CST6CDT MST7MDT PST8PDT
America/ Indiana/Winamac Resolute Toronto Atikokan Campo_Grande Danmarkshavn Blanc-Sablon Eirunepe Merida
Monterrey Argentina/Tucuman Argentina/San_Juan Antarctica/ Casey Davis Mawson DumontDUrville Syowa Palmer
McMurdo America/ Argentina/Salta Pacific/ Chuuk Pohnpei Asia/ Kabul Yerevan Baku Bahrain Dacca Thimphu
Brunei Rangoon Phnom_Penh Harbin Shanghai Chungking Urumqi Kashgar Hong_Kong Taipei Macao Nicosia Tbilisi
Dili Calcutta Jakarta Ujung_Pandang Jayapura Tehran Baghdad Jerusalem Tokyo Amman Almaty Aqtobe Aqtau
Bishkek Seoul Pyongyang Kuwait Vientiane Beirut Kuala_Lumpur Kuching Hovd Ulaanbaatar Katmandu Muscat
Karachi Gaza Manila Qatar Riyadh Riyadh87 Riyadh88 Riyadh89 Singapore Colombo Damascus Dushanbe Bangkok
Ashgabat Dubai Samarkand Tashkent Saigon Aden Yekaterinburg Omsk Novosibirsk Krasnoyarsk Irkutsk Yakutsk
Vladivostok Magadan Kamchatka Anadyr Pontianak Qyzylorda Oral Choibalsan Sakhalin America/ Sitka Metlakatla
North_Dakota/Beulah Africa/ Juba America/ Lower_Princes Kralendijk Asia/ Hebron America/ Creston
Asia/ Khandyga Ust-Nera Europe/ Busingen Antarctica/ Troll Atlantic/ Bermuda Stanley South_Georgia Faroe
Reykjavik Asia/ Chita Atlantic/ Azores Madeira Canary Cape_Verde St_Helena Asia/ Srednekolymsk
Pacific/ Bougainville America/ Fort_Nelson Europe/ Astrakhan Australia/ Darwin Perth Brisbane Lindeman
Adelaide Hobart Melbourne Sydney Broken_Hill Lord_Howe Currie Eucla Europe/ Kirov Ulyanovsk Asia/ Barnaul
Tomsk Yangon Famagusta Atyrau Europe/ Saratov / WET CET MET EET Europe/ London Belfast Dublin Tirane Andorra
Vienna Minsk Brussels Sofia Prague Copenhagen Tallinn Helsinki Paris Berlin Gibraltar Athens Budapest Rome
Riga Vaduz Vilnius Luxembourg Malta Chisinau America/ Punta_Arenas Europe/ Monaco Amsterdam Oslo Warsaw
Lisbon Bucharest Kaliningrad Moscow Samara Madrid Stockholm Zurich Istanbul Kiev Uzhgorod Zaporozhye
Simferopol Belgrade Volgograd Asia/ Qostanay America/ Nuuk Pacific/ Kanton Europe/ Kyiv
America/ Ciudad_Juarez 435 Indian/ Kerguelen Chagos Maldives Antananarivo Christmas Cocos Comoro Mahe
Mauritius Mayotte Reunion 450 Pacific/ Honolulu Easter Galapagos Rarotonga Fiji Gambier Marquesas Tahiti
Guam Tarawa Enderbury Kiritimati Saipan Majuro Kwajalein 466 Truk Ponape Kosrae Nauru Noumea Auckland
Chatham Niue Norfolk Palau Port_Moresby Pitcairn Pago_Pago Apia 481 Guadalcanal Fakaofo Tongatapu Funafuti
Johnston Midway Wake Efate Wallis 513 / GMT 540 Etc/ Universal / UCT 556 Egypt 558 Africa/ Asmera
568 / Libya 570 Africa/ Timbuktu 612 US/ Eastern Central / Navajo US/ Pacific 618 Alaska 620 America/ Atka
US/ Arizona 623 America/ Fort_Wayne 625 Knox_IN 627 Kentucky/Louisville US/ Michigan
630 Canada/ Newfoundland 632 Atlantic 634 Eastern 638 Central East-Saskatchewan 641 Mountain Pacific
650 Yukon 653 Mexico/ General 656 BajaSur America/ Ensenada 665 / Cuba 670 America/ Marigot 674 / Jamaica
686 America/ Virgin Argentina/Buenos_Aires 689 Argentina/Cordoba Argentina/Jujuy Argentina/Catamarca
Argentina/Mendoza 695 Brazil/ DeNoronha 700 East 704 West Acre Chile/ Continental 733 America/ Coral_Harbour
748 Antarctica/ South_Pole 756 Asia/ Dhaka Thimbu 762 / PRC Asia/ Chongqing 766 / Hongkong ROC Asia/ Macau
Europe/ Nicosia 772 Asia/ Kolkata 774 Makassar 776 / Iran 778 Asia/ Tel_Aviv / Japan 785 ROK
793 Asia/ Ulan_Bator 797 Kathmandu 801 Mideast/ Riyadh87 Riyadh88 Riyadh89 / Singapore 809 Asia/ Ashkhabad
813 Ho_Chi_Minh 845 Atlantic/ Faeroe / Iceland 857 Australia/ North West Queensland 861 South Tasmania
Victoria ACT Yancowinna LHI 881 / GB 883 Eire 890 Europe/ Bratislava 893 Mariehamn 899 Vatican 905 Tiraspol
909 Arctic/ Longyearbyen / Poland Portugal 914 W-SU 919 Turkey 924 Europe/ Ljubljana 962 US/ Hawaii
Chile/ EasterIsland 976 / Kwajalein 978 Pacific/ Yap 983 / NZ NZ-CHAT 990 US/ Samoa 1025 Etc/ GMT+0
1052 / Universal 1124 EST5EDT CST6CDT US/ Mountain / PST8PDT 1132 US/ Aleutian 1135 East-Indiana
1137 Indiana-Starke 1151 Canada/ Saskatchewan 1169 Mexico/ BajaNorte 1182 America/ St_Barthelemy
1201 Rosario 1203 Argentina/ComodRivadavia 1217 Rio_Branco 1290 / Israel 1376 Australia/ Canberra
1393 / GB-Eire 1411 Europe/ San_Marino 1421 Atlantic/ Jan_Mayen 1431 Asia/ Istanbul 1436 Europe/ Sarajevo
1474 / HST 1502 Pacific/ Samoa 1537 / GMT+0 1564 Etc/ Zulu 1636 / EST CST America/ Shiprock US/ Pacific-New
1647 America/ Indiana/Indianapolis 1888 Australia/ NSW 1905 Europe/ Jersey 1948 Skopje 2049 Etc/ GMT-0
2076 / Zulu 2150 MST7MDT PST 2417 Europe/ Guernsey 2460 Zagreb 2561 / GMT-0 2662 MST
2929 Europe/ Isle_of_Man 2972 Podgorica 3073 Etc/ GMT0 3585 / GMT0 4097 Etc/ Greenwich 4609 / Greenwich
5121 UTC
)";

struct numbered_region {
  int id;
  std::string name;
};

std::vector<numbered_region> read_listed_regions() {
  std::vector<numbered_region> regions;
  int id = 0;
  std::string area;
  for (cursor in{scan::trim(listed_regions)}; !in.rest.empty(); in.skip_blanks()) {
    const std::string_view word = in.take_while([](char c) { return !scan::is_blank(c); });
    if (scan::is_digit(word.front())) {
      id = cursor{word}.number(1, 4);
    } else if (word.ends_with('/')) {
      area = word == "/" ? "" : word;
    } else {
      regions.push_back({id++, area + std::string(word)});
    }
  }
  return regions;
}

const std::vector<numbered_region>& regions_by_id() {
  static const std::vector<numbered_region> regions = read_listed_regions();
  return regions;
}

}  // namespace

std::string_view region_with_id(int id) {
  const std::vector<numbered_region>& regions = regions_by_id();
  const auto found = std::partition_point(regions.begin(), regions.end(),
                                          [&](const numbered_region& each) { return each.id < id; });
  return found != regions.end() && found->id == id ? std::string_view(found->name) : std::string_view();
}

std::string_view oracle_region_named(std::string_view name) {
  for (const numbered_region& each : regions_by_id()) {
    if (each.name.size() == name.size() && scan::equal_any_case(each.name, name)) return each.name;
  }
  return {};
}

}  // namespace redoflow
