assistants:
  work:
    title: 업무 도우미 · Work
    examples:
      - 갱신일이 가까운 고객 5명을 알려줘
      - Who renews soonest?
      - 갱신 대상 고객 명단을 엑셀로 만들어줘
      - Show the monthly premium by branch
      - 갱신이 가장 급한 고객에게 안내 메일을 보내줘
      - Mail the customer who renews first
  customer:
    title: 고객 상담 · One customer
    examples:
      - 이 고객에게 어떻게 안내하면 좋을까?
      - What should I tell this customer?
    record: {connection: crm, template: customer_card, allow: [등급, 지점, 메모]}
tools:
  send_mail: {approval: required}
