"""The Korean words that attach to a name or stand beside one."""


def words(text: str) -> frozenset[str]:
    """Return the set of the words in `text`."""
    return frozenset(text.split())


_CASE_MARKERS = words("에게 에게서 에게로 한테 한테서 한테로 께 께서 더러")
PERSONAL_PARTICLES = frozenset(
    marker + ending for marker in _CASE_MARKERS for ending in ("", "는", "도", "만", "의", "요")
)
"""Particles that follow people and not things."""

_COPULAS = words(
    """다 고 며 자 나 든 든지 라 라고 라고요 라고도 라는 라던 라면 라서 라도 라니 란 랑 랑은 랑도
    야 요 죠 지 지만 지요 네 네요 니 니까 냐 던 면 세요 시고 시죠 신 신가요 신데 신데요 십니다
    십니까 시네요 시라고 구요 고요 거든요 잖아 래 래요 데요 야말로"""
)
PARTICLES = (
    PERSONAL_PARTICLES
    | _COPULAS
    | frozenset("이" + copula for copula in _COPULAS)
    | words(
        """이 가 은 는 을 를 의 도 만 과 와 아 에 로 으로 에서 에는 에도 에선 에겐 한텐 로서 으로서
        로는 으로는 로도 으로도 로요 으로요 로부터 으로부터 로부터는 으로부터는 과는 와는 과의 와의
        과도 와도 만이 만은 만을 만의 만큼 만큼은 보다 보다는 보다도 처럼 같은 같이 까지 까지도 부터
        마저 조차 밖에 뿐 뿐만 하고 하고는 이가 이는 이를 이도 이의 이와 이만 이한테 이에게 이하고
        인 인데 인데요 인지 인가 인가요 인듯 일 일까 일까요 임 임을 임이 입니다 입니다만 입니까 예요
        에요 이에요 이예요 였다 이었다 였고 이었고 였던 이었던 였는데 이었는데 였습니다 이었습니다
        였어요 이었어요 였음 이었음 였으며 이었으며 등 등이 등은 등을 등의 등과 등도 등에게 측 측은
        측이 측의 측에 측에서 외 앞 앞으로 껀 꺼 거 건 는요 은요"""
    )
)
"""What may end a word after a noun: particles, and forms of the copula."""

HONORIFICS = words("님 씨 군 양 氏 옹 쌤 샘")

TITLES = words(
    """고객 회원 환자 환우 손님 선생 교수 박사 석사 교사 강사 교장 교감 학생 어린이 아동 원아 학우
    사원 주임 대리 계장 과장 차장 부장 팀장 실장 국장 처장 소장 원장 관장 반장 조장 점장 단장 청장
    본부장 지점장 센터장 파트장 그룹장 부문장 공장장 지사장 사업부장 사무장 사무국장 사무총장 부원장
    이사 상무 전무 부사장 사장 부회장 회장 대표 대표이사 이사장 총장 학장 감사 고문 행장 부행장
    책임 선임 수석 전임 매니저 프로 리더 인턴 연구원 책임연구원 선임연구원 수석연구원 연구위원 위원
    위원장 간사 총무 비서 비서관 보좌관 주무관 사무관 서기관 행정관 조사관 수사관 감독관 심사관
    상담사 상담원 설계사 플래너 컨설턴트 심사역 사정사 손해사정사 중개사 공인중개사 세무사 회계사
    노무사 법무사 변리사 변호사 검사 판사 부장판사 부장검사 재판장 대법관 의사 전문의 주치의 간호사
    수간호사 약사 한의사 치료사 영양사 복지사 사회복지사 보호사 요양보호사 기사 기장 엔지니어
    디자이너 개발자 기자 특파원 앵커 아나운서 피디 작가 감독 코치 선수 트레이너 배우 셰프 화백 의원
    장관 차관 총리 대통령 시장 군수 구청장 도지사 지사 교육감 대변인 원내대표 최고위원 후보 당선인
    대사 순경 경장 경사 경위 경감 경정 총경 형사 서장 소방관 소방사 소방교 소방장 소방위 이병 일병
    상병 병장 하사 중사 상사 원사 소위 중위 대위 소령 중령 대령 준장 중장 대장 장군 목사 신부 수녀
    스님 장로 권사 집사 전도사 여사 사모 어르신 할머니 할아버지 어머니 어머님 아버지 아버님 엄마
    아빠 언니 오빠 누나 형 삼촌 이모 고모 선배 후배 학부모 보호자 담당 담당자 지원자 조교 귀하 귀중
    드림 올림 배상 본인 명의 계약자 피보험자 가입자 조합원 입주민 세대주 차주"""
)
"""Words that follow a name: ranks, callings, kinship and the like."""

COMMON_TITLES = words(
    """고객 회원 환자 손님 학생 어린이 아동 담당 담당자 책임 선임 수석 전임 명의 본인 계약자
    피보험자 가입자 조합원 입주민 세대주 차주 지원자 보호자 학부모 감사 검사 의사 시장 기사 후보
    경사 경위 경정 소위 대장 배상 프로 이사 위원 고문 대리 소장 의원 지사 대표 총무 감독 형 군
    양 샘 옹"""
)
"""The titles that follow everyday words just as often: 정산 담당, 이상 고객, 안전 검사."""

NAME_LABELS = words(
    """이름 성명 성함 존함 실명 본명 고객명 회원명 환자명 사원명 직원명 학생명 예금주 예금주명
    명의자 명의인 대표자 대표자명 담당자 담당자명 작성자 신청인 신청자 신청인명 청구인 계약자
    계약자명 피보험자 피보험자명 수익자 가입자 가입자명 수취인 수령인 수신인 수신자 발신인 발신자
    송금인 입금자 입금자명 주문자 주문자명 구매자 예약자 예약자명 보호자 보호자명 민원인 신고인
    신고자 제보자 고소인 피고소인 고발인 피고인 피의자 피해자 가해자 참고인 증인 원고 피고 채권자
    채무자 보증인 연대보증인 임대인 임차인 매도인 매수인 양도인 양수인 위임인 수임인 대리인
    법정대리인 상속인 피상속인 세대주 배우자 소유자 운전자 동승자 탑승자 탑승객 투숙객 방문자
    참석자 참가자 지원자 합격자 응시자 수험생 수강생 대상자 수급자 근로자 기안자 결재자 승인자
    검토자 확인자 접수자 처리자 요청자 의뢰인 추천인 인수자 인계자 책임자 관리자 발표자 면접관
    평가자 주치의 담당의 집도의 상담원 상담사 설계사 모집인 받는분 받는이 받는사람 보낸이 보낸분
    보낸사람 보내는분 보내는사람 납세자 납부자 소유주 사업주 차주 당첨자 수상자 저자 글쓴이 내담자
    수검자 수진자 후견인 친권자 진정인 피신청인 피청구인 서명자 문의자 사고자 입주자 후원자"""
)
"""Words that say that a name comes next, as in a form."""

_TITLE_STARTS = frozenset(title[:2] for title in TITLES | HONORIFICS)
_LONGEST_TITLE = max(map(len, TITLES))


def title_of(word: str) -> str:
    """Return the title or honorific that `word` consists of, particles aside, or ""."""
    if word[:2] not in _TITLE_STARTS and word[:1] not in _TITLE_STARTS:
        return ""
    for size in range(min(len(word), _LONGEST_TITLE), 0, -1):
        head = word[:size]
        if head in TITLES or head in HONORIFICS:
            rest = word[size:]
            if rest[:1] in ("님", "분"):
                rest = rest[1:]
            if not rest or rest in PARTICLES:
                return head
    return ""
