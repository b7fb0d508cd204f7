# A made-up insurer. Every person and number in its database is generated.
language: ko
roles:
  staff: {reveal: []}
  manager: {reveal: all}
  admin: {reveal: [], admin: true}
users:
  mina: {name: 미나 (지점장), roles: [manager]}
  joon: {name: 준 (사원), roles: [staff]}
  admin: {name: 관리자, roles: [admin]}
patterns:
  policy_no: {regex: 'PL-\d{8}', label: 증권번호}
dictionaries:
  customers: {connection: crm, query: select name from customer}
connections:
  crm:
    url: sqlite:///crm.db
    rules:
      - {match: customer.name, mode: token, kind: person}
      - {match: customer.phone, mode: token, kind: phone}
      - {match: customer.email, mode: token, kind: email}
      - {match: customer.address, mode: token, kind: address}
      - {match: customer.birth_date, mode: token, kind: birthdate, coarse: [year]}
      - {match: customer.rrn, mode: full}
      - {match: customer.memo, mode: regex}
      - {match: customer.id, mode: pass}
      - {match: customer.grade, mode: pass}
      - {match: customer.branch, mode: pass}
      - {match: contract.policy_no, mode: token, kind: policy_no}
      - {match: contract.account, mode: partial, keep_tail: 4}
      - {match: contract.id, mode: pass}
      - {match: contract.customer_id, mode: pass}
      - {match: contract.product, mode: pass}
      - {match: contract.premium, mode: pass}
      - {match: contract.renewal_date, mode: pass}
    catalogue:
      customer: 고객
      customer.branch: 지점
      customer.grade: 등급
      contract: 보험 계약
      contract.premium: 월 보험료
      contract.renewal_date: 갱신일
    templates:
      renewals:
        description: 갱신일이 가까운 계약
        sql: >-
          select c.name, c.phone, k.product, k.premium, k.renewal_date
          from contract k join customer c on c.id = k.customer_id
          order by k.renewal_date limit 10
      customer_card:
        description: 고객 요약
        parameters:
          id: {type: integer, description: 고객 번호 · Customer number (1–60)}
        sql: >-
          select c.name, c.phone, c.rrn, c.grade as 등급, c.branch as 지점, c.memo as 메모
          from customer c where c.id = :id
playbooks:
  renewals:
    title: 갱신 예정 계약 보고
    owner: mina
    schedule: 0 9 * * 1
    timezone: Asia/Seoul
    steps:
      - id: due
        connection: crm
        query: >-
          select c.name as 고객, c.phone as 전화번호, c.branch as 지점, k.product as 상품,
                 k.premium as 월보험료, k.renewal_date as 갱신일
          from contract k join customer c on c.id = k.customer_id
          where k.renewal_date <= :until order by k.renewal_date
        arguments: {until: "{{ today + 45 }}"}
        stop_if_empty: true
      - id: branches
        reshape: due
        group_by: 지점
        totals: {건수: count, 월보험료 합계: sum(월보험료)}
        sort: -건수
      - id: file
        report: 갱신 예정 {{ today }}.xlsx
        title: 45일 안에 갱신되는 계약
        content: [branches, due]
        chart: {type: column, x: 지점, y: 월보험료 합계}
